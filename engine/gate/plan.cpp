#include "engine/gate/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace ropecheck {
namespace {

constexpr Index kBlockCases = 256;
constexpr Index kFirstPiece = 4;

constexpr Index kQuickDivisor = 6;
constexpr Index kDeepFactor = 12;
constexpr Index kCasesPerBig = 512;
constexpr Index kPrefillsPerStretch = 2;
constexpr Index kCasesPerLong = 2048;
constexpr Index kSweepPlace = 4;  ///< From the end of a stretch.
constexpr Index kLongPlace = 8;
constexpr Index kLongRowsPerStretch = 2;

Index case_count(const Property& property, Level level) {
  if (level == Level::quick)
    return std::min(std::max(property.cases / kQuickDivisor, kStretch), property.cases);
  return property.cases * (level == Level::deep ? kDeepFactor : 1);
}

/// The machine's, or the container's if that is less.
Index memory_bytes() {
  const Index physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  Index limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

/// Its cost grows with the square of the tokens.
CaseScale scale_for_attention(const Declaration& declaration, const Property& property,
                              Index case_index) {
  const Index ordinal = case_index + 1;
  const bool scripted = offers(declaration, Ability::scripts) && property.essential &&
                        property.profile.script == Script::appends;
  if (scripted && ordinal == property.cases + kStretch) return CaseScale::long_context;
  if (scripted && ordinal % kCasesPerBig == kStretch - 3) return CaseScale::generation;
  const bool is_long =
      (scripted || property.profile.largest_calls) && ordinal % (2 * kStretch) == kStretch;
  return is_long ? CaseScale::context : CaseScale::ordinary;
}

}  // namespace

std::vector<Block> blocks_of(const Property& property, Level level) {
  const Index cases = case_count(property, level);
  std::vector<Block> blocks;
  for (Index begin = 0; begin < cases; begin += kBlockCases) {
    blocks.push_back({&property, begin, std::min(begin + kBlockCases, cases)});
  }
  return blocks;
}

std::vector<Block> in_growing_pieces(const Block& block) {
  std::vector<Block> pieces;
  for (Index begin = block.begin; begin < block.end; begin = pieces.back().end)
    pieces.push_back(
        {block.property, begin, std::min(std::max(2 * begin, kFirstPiece), block.end)});
  return pieces;
}

CaseScale scale_of(const Declaration& declaration, const Property& property, Index case_index) {
  if (declaration.attends()) return scale_for_attention(declaration, property, case_index);
  const bool samples = property.profile.largest_calls && can_sample(declaration);
  // Large cases end a stretch, so that a fault which any case shows is first met in a small one.
  const Index ordinal = case_index + 1;
  const Index into_deep = ordinal - property.cases;
  if (into_deep == kStretch && samples && can_afford_huge(declaration)) {
    return CaseScale::huge;
  }
  if (into_deep > 0 && into_deep % kCasesPerLong == 2 * kStretch) return CaseScale::long_sequence;
  if (samples && ordinal == 2 * kStretch - kLongPlace) return CaseScale::long_sequence;
  if (ordinal % kCasesPerBig == kStretch) return CaseScale::big;
  const CaseProfile& profile = property.profile;
  const bool scripted = offers(declaration, Ability::scripts) && profile.script == Script::appends;
  if (ordinal % kCasesPerBig == kStretch - 3 && (scripted || profile.several_calls))
    return CaseScale::generation;
  const bool prefills = scripted || samples;
  const Index to_stretch_end = kStretch - 1 - case_index % kStretch;
  if (prefills && to_stretch_end < kPrefillsPerStretch) return CaseScale::prefill;
  if (profile.largest_calls && to_stretch_end == kSweepPlace &&
      case_index / kStretch < kSweepParts) {
    // A kind that counts its own positions reaches them all in the last part.
    if (offers(declaration, Ability::any_positions) || case_index / kStretch == kSweepParts - 1)
      return CaseScale::sweep;
  }
  if (profile.largest_calls && to_stretch_end > kSweepPlace &&
      to_stretch_end <= kSweepPlace + kLongRowsPerStretch)
    return CaseScale::long_rows;
  return into_deep > 0 && case_index / (kStretch / 2) % 4 == 0 ? CaseScale::odd
                                                               : CaseScale::ordinary;
}

bool can_afford_huge(const Declaration& declaration) {
  const auto size = [](DType dtype) { return size_of(dtype); };
  const Index tensor = (Index{1} << 31) * size(std::ranges::min(declaration.dtypes, {}, size));
  // The input, the output, and as much again for the kernel and the rest of the machine.
  return 4 * tensor <= memory_bytes();
}

}  // namespace ropecheck
