// Some tokens are padding, with a slot of -1.
#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/paging.hpp"

namespace ropecheck {
namespace {

/// The last tokens, as in a batch that is padded to a size, or any.
Call padded(Call call, std::uint64_t seed) {
  const std::size_t count = call.slots.size();
  for (std::size_t token = 0; token < count; ++token) {
    if (seed % 2 == 0 ? token >= seed / 2 % count : mix(seed, token) % 4 == 0)
      call.slots[token] = -1;
  }
  return call;
}

class PaddingFeature final : public Feature {
 public:
  PaddingFeature()
      : Feature({.name = "padding slots",
                 .noun = "padding slots",
                 .refusal = "padding_slots is not declared",
                 .part = FeaturePart::contents,
                 .breaks = {Invariant::every_result},
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.padding_slots = choice<PaddingSlots>(plugin.padding_slots, "padding_slots");
  }
  void validate(const Declaration& d) const override {
    require(!is_declared(d) || d.cache_addressing == Addressing::slots,
            "a block table has no slot of -1; leave out padding_slots, or take slots");
  }
  bool is_declared(const Declaration& d) const override {
    return d.padding_slots != PaddingSlots::none;
  }

  bool is_used(const Call& call) const override { return std::ranges::count(call.slots, -1) > 0; }
  /// The padding gets slots after all the others.
  void remove(Call& call) const override {
    Index next = call.slots.empty() ? 0 : std::ranges::max(call.slots) + 1;
    for (Index& slot : call.slots) slot = slot == -1 ? next++ : slot;
  }

  std::string describe(const Call&) const override { return "with padding"; }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    return gens::either(30, gens::map(gens::seeds(), std::bind_front(&padded, drawn.call)),
                        drawn.call);
  }
  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    if (is_used(call)) return remove(call);
    call.slots = slots_of(d, call);
    call = padded(call, bits);
  }
};

}  // namespace

const Feature& padding_feature() {
  static const PaddingFeature feature;
  return feature;
}

bool is_due(const Declaration& d, Product product, Index slot) {
  if (slot >= 0) return true;
  if (is_cached(product) || d.padding_slots == PaddingSlots::skip_token) return false;
  return d.padding_slots == PaddingSlots::skip_write || product != source_of(d, Product::k_cache);
}

}  // namespace ropecheck
