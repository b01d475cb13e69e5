// Only evenly spaced tokens are judged, and the kernel gets zeros between them. That is how a call
// passes 2^31 elements.
#include <fmt/core.h>

#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

/// Evenly spaced, from the first token to near the last. What is sent is still a multiple of
/// `multiple` tokens, as it is at the latest with two samples.
Call sampled(Call call, Index samples, Index multiple) {
  if (samples >= call.tokens) return call;
  for (; samples >= 2; --samples) {
    const Index widest = std::min((call.tokens - 1) / (samples - 1), kExtentLimit);
    for (Index step = widest; step > std::max<Index>(widest - multiple, 0); --step) {
      if (((samples - 1) * step + 1) % multiple != 0) continue;
      call.token_step = step;
      call.tokens = samples;
      return call;
    }
  }
  return call;
}

class SamplingFeature final : public Feature {
 public:
  SamplingFeature()
      : Feature({.name = "sampled tokens",
                 .noun = "sampled tokens",
                 .refusal = "this kind of target cannot be judged on sampled tokens",
                 .part = FeaturePart::shape,
                 .breaks = {Invariant::every_token}}) {}

  bool is_declared(const Declaration& d) const override { return can_sample(d); }

  bool is_used(const Call& call) const override { return call.token_step > 1; }
  void remove(Call& call) const override { call.token_step = 1; }

  Objection malformation(const Call& call) const override {
    if (call.token_step >= 1 && call.token_step <= kExtentLimit + 1) return std::nullopt;
    return "token_step must be from 1 to 2^24";
  }

  std::string describe(const Call& call) const override {
    return fmt::format("judged at one token in {}", call.token_step);
  }

  /// What counts is the size of call that only sampling can reach.
  Trait trait() const override {
    const auto is_huge = [](const SentCall& sent) {
      return sent.query_vectors() * sent.spec.head_dim > kPositionLimit;
    };
    return {"elements past 2^31", is_huge, Feature::trait().is_declared, TraitScope::huge_call};
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const Call& call = drawn.call;
    const CaseScale scale = drawn.scale;
    const Index multiple = drawn.declaration.token_multiple;
    if (scale == CaseScale::prefill)
      return map(between(5, 12), [=](Index samples) { return sampled(call, samples, multiple); });
    if (scale == CaseScale::long_rows) {
      if (call.batch * call.tokens * call.q_heads * drawn.spec.head_dim <= kMostJudgedInLongRows)
        return just(call);
      // One more than a power of two, so that a row just past a chunk keeps its last token.
      return just(sampled(call, 129, multiple));
    }
    if (scale == CaseScale::huge) return just(sampled(call, 35, multiple));
    if (scale != CaseScale::long_sequence) return just(call);
    return just(sampled(
        call, (call.tokens - 1) / ((drawn.spec.head_dim - 1) / kWidestLongHead + 1) + 1, multiple));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all;
    for (const Index step : toward(1, call.token_step))
      all.emplace_back([step](Call& simpler) { simpler.token_step = step; });
    return all;
  }
};

}  // namespace

const Feature& sampling_feature() {
  static const SamplingFeature feature;
  return feature;
}

Index Call::sent_index(Index token) const { return token * token_step; }

}  // namespace ropecheck
