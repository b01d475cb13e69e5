// The kernel attends with what it has rotated, and returns only that.
#include <fmt/core.h>

#include "harness/cases/c_enums.hpp"
#include "harness/features/feature.hpp"
#include "reference/attention.hpp"

namespace ropecheck {
namespace {

class AttentionFeature final : public StandingFeature {
 public:
  AttentionFeature()
      : StandingFeature({.name = "attention",
                         .part = FeaturePart::types,
                         .breaks = {Invariant::visible, Invariant::dtype, Invariant::unrotated_bits,
                                    Invariant::nonfinite},
                         .obstacle = "it needs the rotated values, which attention does not show",
                         .is_specialised = true,
                         .needs_every_token = true,
                         .goes_with_attention = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.kind = choice<Computes>(plugin.kind, "kind");
    if (d.attends()) d.tensors = Tensors::qkv;
  }
  void validate(const Declaration& d) const override {
    if (!is_declared(d)) return;
    require(d.takes_v() && d.in_place == InPlace::never,
            "attention takes q, k and v, and is not in place");
    require(!d.shifts, "attention cannot be judged after a shift; leave shift out");
    for (const Feature* other : all_features()) {
      require(other->info().goes_with_attention || !other->is_declared(d),
              fmt::format("attention does not go with {}; for a cache, make it a class with attend",
                          other->info().name));
    }
    for (const ScheduleKind kind : d.schedules) {
      const Objection found = hidden_keys_objection(d, kind);
      require(!found, found.value_or(""));
    }
  }
  bool is_declared(const Declaration& d) const override { return d.attends(); }
  bool is_forced(const Declaration& d, DType) const override { return is_declared(d); }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (is_declared(sent.declaration))
      operands.scalars[Scalar::softmax_scale] = softmax_scale(sent.spec.head_dim);
  }
};

}  // namespace

const Feature& attention_feature() {
  static const AttentionFeature feature;
  return feature;
}

}  // namespace ropecheck
