#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "engine/diagnosis/fused/account.hpp"
#include "harness/features/paging.hpp"

namespace ropecheck {
namespace {

struct CachedToken {
  Index slot;
  Index index;  ///< Among all those of the call.
  Index in_row;
  Index first_slot;  ///< Of its row.
  Index position;
  Index block_size;
  Index slots;  ///< Of the cache.
};

/// `written` gives a negative slot for a token that is not written. Of two in one slot, the later
/// stays.
FusedRule with_slots(std::string cause, Index (*written)(const CachedToken&)) {
  return {std::move(cause), [written](Account& a) {
            const CacheGeometry cache = geometry_of(a.sent(), Product::k_cache);
            const std::vector<Index> asked = slots_of(a.declaration, a.call);
            const std::vector<Index> starts = a.call.boundaries();
            std::set<Index> taken;
            a.call.slots = asked;
            for (Index i = std::ssize(asked) - 1; i >= 0; --i) {
              const Index start = *std::prev(std::ranges::upper_bound(starts, i));
              const Index slot = written({asked[i], i, i - start, asked[start], a.call.positions[i],
                                          cache.block_size, cache.slots()});
              a.is_possible &= slot < cache.slots();
              a.call.slots[i] = slot >= 0 && taken.insert(slot).second ? slot : -1;
            }
            if (a.declaration.padding_slots == PaddingSlots::none)
              a.declaration.padding_slots = PaddingSlots::skip_write;
            a.call.paging.spare_blocks +=
                cache.blocks - geometry_of(a.sent(), Product::k_cache).blocks;
          }};
}

Index padded_size(Index block_size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(block_size)));
}

void add_rules_of_padding(const Declaration& d, FusedRules& all) {
  all.push_back(with_slots("slot -1 is written to the last block",
                           [](const CachedToken& t) { return t.slot < 0 ? t.slots - 1 : t.slot; }));
  all.push_back(with_slots("slot -1 is written to slot 0",
                           [](const CachedToken& t) { return std::max<Index>(t.slot, 0); }));
  all.push_back(with_slots("slot -1 is written to the end of block 0", [](const CachedToken& t) {
    return t.slot < 0 ? t.block_size - 1 : t.slot;
  }));
  for (const auto& [mode, words] :
       {std::pair{PaddingSlots::skip_k, "the k of a padding token is skipped"},
        {PaddingSlots::skip_token, "a padding token is skipped whole"}}) {
    if (mode <= d.padding_slots) continue;
    all.push_back(
        {fmt::format("{}, as under {}; declared {}", words, name(mode), name(d.padding_slots)),
         [mode = mode](Account& a) { a.declaration.padding_slots = mode; }});
  }
}

void add_rules_of_addresses(const Declaration& d, FusedRules& all) {
  all.push_back(
      with_slots("nothing is written to the cache", [](const CachedToken&) { return Index{-1}; }));
  all.push_back(with_slots("slot 0 is taken for padding",
                           [](const CachedToken& t) { return t.slot == 0 ? -1 : t.slot; }));
  all.push_back(with_slots("the slots are ignored, and the cache is filled from its start",
                           [](const CachedToken& t) { return t.slot < 0 ? -1 : t.index; }));
  all.push_back(with_slots("the position is taken for the slot", [](const CachedToken& t) {
    return t.slot < 0 ? -1 : t.position % t.slots;
  }));
  all.push_back(with_slots("a row stays in its first page", [](const CachedToken& t) {
    return t.first_slot - t.first_slot % t.block_size + (t.first_slot + t.in_row) % t.block_size;
  }));
  all.push_back(with_slots("a row runs on from its first slot, as if its pages were adjacent",
                           [](const CachedToken& t) { return t.first_slot + t.in_row; }));
  all.push_back(with_slots(
      "the offset in a block is found with a mask, which needs a power of two",
      [](const CachedToken& t) {
        return t.slot < 0 ? -1 : t.slot - t.slot % t.block_size + (t.slot & (t.block_size - 1));
      }));
  all.push_back(
      with_slots("the block size is rounded up to a power of two", [](const CachedToken& t) {
        return t.slot < 0 ? -1
                          : t.slot / padded_size(t.block_size) * t.block_size +
                                t.slot % padded_size(t.block_size);
      }));
  all.push_back(
      {"the stride of the cache's blocks is ignored", [](Account& a) { a.call.paging.gap = 0; }});
  for (const CacheLayout layout :
       {CacheLayout::nhd, CacheLayout::hnd, CacheLayout::tiled, CacheLayout::shuffled}) {
    if (layout == d.cache_layout || d.cache_layout == CacheLayout::flat) continue;
    all.push_back(
        {fmt::format("the cache is written as {}, declared {}", name(layout), name(d.cache_layout)),
         [layout](Account& a) { a.declaration.cache_layout = layout; }});
  }
}

void add_rules_of_contents(const Declaration& d, FusedRules& all) {
  const auto unrotated = [](Product product, Index position, Index /*token*/) {
    return is_cached(product) ? 0 : position;
  };
  const auto unnormed = [](Account& a) {
    a.deviation.steps = [](Steps& steps, Product product) {
      if (product == Product::k_cache) steps.erase(steps.begin());
    };
  };
  all.push_back(
      {"k is cached without its rotation", [=](Account& a) { a.deviation.position = unrotated; }});
  if (d.norm != NormKind::none && d.norms != Norms::q) {
    all.push_back({"k is cached without its norm", unnormed});
    all.push_back({"k is cached as it came in", [=](Account& a) {
                     unnormed(a);
                     a.deviation.position = unrotated;
                   }});
  }
  if (!d.takes_v()) return;
  all.push_back({"the caches of k and V are exchanged",
                 [](Account& a) { std::swap(a.output.k_cache, a.output.v_cache); }});
  all.push_back({"V is not written to the cache", [](Account& a) {
                   a.is_possible =
                       !geometry_of(a.sent(), Product::v_cache).stray_write(a.output.v_cache, {});
                   a.declaration.tensors = Tensors::qk;
                 }});
}

}  // namespace

void add_slot_rules(const Declaration& d, FusedRules& all) {
  if (!d.writes_cache()) return;
  if (d.padding_slots != PaddingSlots::none) add_rules_of_padding(d, all);
  add_rules_of_addresses(d, all);
  add_rules_of_contents(d, all);
}

}  // namespace ropecheck
