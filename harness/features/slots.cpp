// Each token goes to a slot that has nothing to do with its position. A kernel is told the slots,
// or a block table that leads to them.
#include <fmt/format.h>

#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/paging.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kMostSlotsShown = 12;

std::vector<Index> shuffled_range(Index count, std::uint64_t seed) {
  std::vector<Index> values = index_range(0, count);
  for (Index i = count - 1; i > 0; --i) std::swap(values[i], values[mix(seed, i) % (i + 1)]);
  return values;
}

/// Anywhere in the cache, and often in its first and its last slot.
std::vector<Index> scattered_slots(Index tokens, Index block_size, std::uint64_t seed) {
  const Index blocks = (tokens + tokens / 2) / block_size + 1 + static_cast<Index>(seed % 3);
  std::vector<Index> slots = shuffled_range(blocks * block_size, seed);
  for (const Index edge : {Index{0}, blocks * block_size - 1}) {
    const std::uint64_t bits = mix(~seed, edge);
    if (bits % 2 == 0)
      std::iter_swap(slots.begin() + static_cast<Index>(bits / 2 % tokens),
                     std::ranges::find(slots, edge));
  }
  slots.resize(tokens);
  return slots;
}

/// Each sequence runs through pages of its own: under seed 0 in order and from their start, and
/// else in any order, often from or up to the edge of one.
std::vector<Index> paged_slots(const Call& call, Index block_size, std::uint64_t seed) {
  const std::vector<Index> starts = call.boundaries();
  std::vector<Index> slots;
  Index pages = 0;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const Index length = starts[row + 1] - starts[row];
    const std::uint64_t bits = mix(seed, row);
    const std::array<Index, 4> firsts{0, block_size - 1,
                                      (block_size - length % block_size) % block_size,
                                      static_cast<Index>(bits / 4 % block_size)};
    const Index first = seed == 0 ? 0 : firsts.at(bits % 4);
    for (Index token = 0; token < length; ++token)
      slots.push_back(pages * block_size + first + token);
    pages += length == 0 ? 0 : (first + length - 1) / block_size + 1;
  }
  if (seed == 0) return slots;
  const std::vector<Index> blocks = shuffled_range(pages + static_cast<Index>(seed % 2), seed);
  for (Index& slot : slots) slot = blocks[slot / block_size] * block_size + slot % block_size;
  return slots;
}

std::vector<Index> drawn_slots(const Declaration& d, const Call& call, std::uint64_t seed) {
  const Index tokens = call.batch * call.tokens;
  const Index block_size = block_size_of(d, call);
  const bool pages_are_cheap = std::ssize(call.boundaries()) * block_size <= 4 * tokens + 1024;
  if (tokens == 0) return {};
  return d.cache_addressing == Addressing::block_table || (pages_are_cheap && mix(seed, 0) % 2 == 0)
             ? paged_slots(call, block_size, seed)
             : scattered_slots(tokens, block_size, seed);
}

/// Whether each sequence fills its pages in order, as a block table has it.
bool runs_through_pages(const Call& call, Index block_size) {
  const std::vector<Index> starts = call.boundaries();
  for (Index token = 1; token < std::ssize(call.slots); ++token) {
    const Index next = call.slots[token - 1] + 1;
    const bool follows =
        next % block_size == 0 ? call.slots[token] % block_size == 0 : call.slots[token] == next;
    if (!follows && !std::ranges::binary_search(starts, token)) return false;
  }
  return true;
}

/// Rows have up to two full pages already. Entries that the call does not need name another block.
void add_block_table(const SentCall& sent, AddedOperands& operands) {
  const std::vector<Index> slots = slots_of(sent.declaration, sent.call);
  const std::vector<Index> starts = sent.call.boundaries();
  const CacheGeometry cache = geometry_of(sent, Product::k_cache);
  std::vector<std::vector<Index>> table;
  std::vector<Index>& lengths = operands.indices[Operand::cache_lens];
  std::size_t width = 1;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const Index first = starts[row] < starts[row + 1] ? slots[starts[row]] : 0;
    const Index block = first / cache.block_size;
    std::vector<Index>& pages = table.emplace_back((block + row) % 3, (block + 1) % cache.blocks);
    lengths.push_back(std::ssize(pages) * cache.block_size + first % cache.block_size);
    for (Index token = starts[row]; token < starts[row + 1]; ++token) {
      if (token == starts[row] || slots[token] % cache.block_size == 0)
        pages.push_back(slots[token] / cache.block_size);
    }
    width = std::max(width, pages.size());
  }
  IndexTable& staged =
      operands.tables[Operand::block_table] = {std::ssize(table), static_cast<Index>(width)};
  for (std::vector<Index>& pages : table) {
    pages.resize(width, pages.empty() ? 0 : (pages.back() + 1) % cache.blocks);
    staged.values.insert(staged.values.end(), pages.begin(), pages.end());
  }
}

class SlotsFeature final : public Feature {
 public:
  SlotsFeature()
      : Feature({.name = "scattered slots",
                 .noun = "slots",
                 .refusal = "no cache_layout is declared",
                 .part = FeaturePart::contents,
                 .is_specialised = true}) {}

  bool is_declared(const Declaration& d) const override { return d.writes_cache(); }

  bool is_used(const Call& call) const override { return !call.slots.empty(); }
  void remove(Call& call) const override { call.slots.clear(); }

  Objection malformation(const Call& call) const override {
    if (!is_used(call)) return std::nullopt;
    std::vector<Index> live = call.slots;
    std::erase(live, -1);
    std::ranges::sort(live);
    if (std::ssize(call.slots) == call.batch * call.tokens &&
        std::ranges::adjacent_find(live) == live.end() &&
        (live.empty() || (live.front() >= 0 && live.back() <= kExtentLimit)))
      return std::nullopt;
    return "each token needs a slot of its own, from 0 to 2^24, or -1";
  }

  Objection objection(const SentCall& sent) const override {
    const auto& [d, spec, call] = sent;
    if (d.cache_addressing == Addressing::block_table &&
        !runs_through_pages(call, block_size_of(d, call)))
      return "no block table gives these slots";
    return Feature::objection(sent);
  }

  std::string describe(const Call& call) const override {
    if (call.slots.size() <= kMostSlotsShown)
      return fmt::format("slots [{}]", fmt::join(call.slots, ", "));
    return fmt::format("slots within {} to {}", std::ranges::min(call.slots),
                       std::ranges::max(call.slots));
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    return gens::with(
        drawn.call, &Call::slots,
        gens::map(gens::seeds(), [&d = drawn.declaration, call = drawn.call](std::uint64_t seed) {
          return drawn_slots(d, call, seed);
        }));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    for (std::size_t token = 0; token < call.slots.size() && call.slots.size() <= kMostSlotsShown;
         ++token) {
      for (const Index slot : toward(0, call.slots[token]))
        all.emplace_back([=](Call& simpler) { simpler.slots[token] = slot; });
    }
    return all;
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    call.slots = drawn_slots(d, call, bits);
  }

  void follow_selection(const Call& whole, Dimension dimension, std::span<const Index> indices,
                        Call& part) const override {
    part.slots = selected(whole, whole.slots, dimension, indices);
  }
  void follow_resize(Call& call) const override {
    if (std::ssize(call.slots) != call.batch * call.tokens) remove(call);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    const auto& [d, spec, call] = sent;
    if (!is_declared(d)) return;
    if (d.cache_addressing == Addressing::block_table) return add_block_table(sent, operands);
    if (d.layout == Layout::thd) {
      operands.indices[Operand::slots] = slots_of(d, call);
    } else {
      operands.tables[Operand::slots] = {call.batch, call.tokens, slots_of(d, call)};
    }
  }
};

}  // namespace

const Feature& slots_feature() {
  static const SlotsFeature feature;
  return feature;
}

std::vector<Index> slots_of(const Declaration& d, const Call& call) {
  if (!call.slots.empty()) return call.slots;
  return d.cache_addressing == Addressing::slots ? index_range(0, call.batch * call.tokens)
                                                 : paged_slots(call, block_size_of(d, call), 0);
}

}  // namespace ropecheck
