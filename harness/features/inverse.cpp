// The kernel is asked for the transpose of the rotation, as in a backward pass.
#include "reference/steps/inverse.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

class InverseFeature final : public Feature {
 public:
  InverseFeature()
      : Feature({.name = "inverse",
                 .noun = "an inverse call",
                 .refusal = "the inverse is not declared",
                 .part = FeaturePart::contents,
                 .breaks = InverseStep::kBreaks,
                 .flag = Flag{"inverse", &CallFeatures::inverse}}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.inverse = plugin.inverse != 0;
  }
  void validate(const Declaration& d) const override {
    require(
        !d.inverse || (d.norm == NormKind::none && !d.writes_cache()),
        "a norm or a cache write has no inverse; declare the backward pass as a target of its own");
  }
  bool is_declared(const Declaration& d) const override { return d.inverse; }

  bool is_used(const Call& call) const override { return call.inverse; }
  void remove(Call& call) const override { call.inverse = false; }

  std::string describe(const Call&) const override { return "inverse"; }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    return gens::with(drawn.call, &Call::inverse, gens::percent(15));
  }
  void mutate(const Declaration& d, std::uint64_t /*bits*/, Call& call) const override {
    call.inverse = d.inverse && !call.inverse;
  }

  std::shared_ptr<const Step> step(const Declaration& d, const Call& call,
                                   Product product) const override {
    return call.inverse && is_rotated(d, product) ? std::make_shared<InverseStep>() : nullptr;
  }
  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (sent.call.inverse) operands.scalars[Scalar::inverse] = 1;
  }
};

}  // namespace

const Feature& inverse_feature() {
  static const InverseFeature feature;
  return feature;
}

}  // namespace ropecheck
