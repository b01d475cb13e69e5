#include "properties/search/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/search/plan.hpp"

namespace ropecheck {
namespace {

bool declared(const Declaration& d, Feature feature) {
  switch (feature) {
    case Feature::f64:
    case Feature::f32:
    case Feature::f16:
    case Feature::bf16:
      return std::ranges::count(d.dtypes, static_cast<DType>(feature)) > 0;
    case Feature::half:
    case Feature::interleaved: {
      const Pairing pairing = feature == Feature::half ? Pairing::half : Pairing::interleaved;
      return d.spec ? d.spec->pairing == pairing : std::ranges::count(d.pairings, pairing) > 0;
    }
    case Feature::partial:
      return d.has_unrotated_channels();
    case Feature::negative_positions:
      return d.min_position < 0 && !d.cache;
    case Feature::row_positions:
      return d.positions == Sharing::per_row && !d.cache;
    case Feature::unequal_heads:
      return d.takes_k() && d.layout != Layout::bsd;
    case Feature::views:
      return d.strides != Strides::dense;
    case Feature::in_place:
      return d.in_place != InPlace::never;
    case Feature::inverse:
      return d.inverse;
    case Feature::huge:
      return !d.cache;
    default:
      return true;
  }
}

std::string why_not_exercised(const Result& result, Feature feature) {
  if (!declared(result.declaration, feature)) return "not declared";
  if (feature >= Feature::long_sequence && result.level != Level::deep) return "needs --level deep";
  if (feature == Feature::huge && !can_afford_huge(result.declaration)) return "needs more memory";
  return result.total.declined.empty() ? "no such call was completed"
                                       : "declined, or never completed";
}

/// A hang or a kill that does not come back may be the machine's doing, not the kernel's.
bool may_be_the_machine(const Finding& finding) {
  const Failure& failure = finding.reproducer.failure;
  return !finding.confirmed &&
         (failure.kind == FailureKind::hang || failure.claim == kClaimNotKilled);
}

void settle(PropertyResult& property, std::vector<std::string>& problems) {
  if (property.tally.cases == 0) return;
  for (const Finding& finding : property.findings) {
    if (!may_be_the_machine(finding)) continue;
    property.reason = fmt::format("case {} was cut short once and not again ({})",
                                  finding.case_index, finding.reproducer.failure.detail);
    problems.push_back(fmt::format("{}: {}", property.name, property.reason));
  }
  std::erase_if(property.findings, may_be_the_machine);
  if (property.tally.judged == 0) {
    property.reason = why_nothing_was_judged(property.tally);
    if (find_property(property.name).essential) {
      problems.push_back(fmt::format("{} judged nothing: {}", property.name, property.reason));
    }
  }
  property.status = property.reason.empty() ? Status::passed : Status::unverified;
  if (!property.findings.empty()) property.status = Status::failed;
}

}  // namespace

std::string why_nothing_was_judged(const Tally& tally) {
  if (!tally.declined.empty()) {
    const auto& commonest = *std::ranges::max_element(
        tally.declined, {}, [](const auto& entry) { return entry.second; });
    return fmt::format("the target declined {} of {} cases ({})", tally.declined_cases(),
                       tally.cases, commonest.first);
  }
  if (tally.compared > 0) return "the bound cannot tell the positions from their neighbours";
  return "no case gave enough to compare";
}

void reach_verdict(Result& result) {
  bool failed = false;
  for (PropertyResult& property : result.properties) {
    settle(property, result.problems);
    result.total += property.tally;
    failed |= property.status == Status::failed;
  }
  if (result.total.judged == 0 && result.problems.empty()) {
    result.problems.emplace_back("no property judged anything");
  }
  for (const Feature feature : all_values<Feature>()) {
    if (!result.total.saw(feature))
      result.not_exercised.push_back({feature, why_not_exercised(result, feature)});
  }
  result.verdict = result.problems.empty() ? Verdict::passed : Verdict::not_judged;
  if (failed) result.verdict = Verdict::failed;
}

}  // namespace ropecheck
