#include "properties/support/lone_rotation.hpp"

#include <cmath>

#include "harness/features/feature.hpp"
#include "harness/features/norm.hpp"
#include "harness/features/scales.hpp"
#include "reference/enclosure.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck {

Objection why_no_lone_rotation(const SentCall& sent, Product source) {
  const auto& [d, spec, call] = sent;
  if (d.attends()) return "attention does not show the rotated values";
  if (dynamic_scaling(d, call, showing(d, source))) return "its results have dynamic scales";
  const std::optional<Norm> norm = norm_of(d, call, source);
  if (!norm) return std::nullopt;
  if (norm->kind == NormKind::layer) return "a LayerNorm mixes the planes of a head";
  if (norm->order == NormOrder::before) return std::nullopt;
  // Without weights and a gain, the norm and the rotation commute.
  const bool has_weights = call.norm != NormParameters{call.norm.eps};
  const auto form = lower(spec, call.length());
  if (has_weights || form->gain != 1 || form->decays())
    return "a norm after the rotation changes its weights or its gain";
  return std::nullopt;
}

Tensor normed_input(const SentCall& sent, Product source, const Tensor& x, DType dtype) {
  BoundedValues values(x);
  if (std::optional<Norm> norm = norm_of(sent.declaration, sent.call, source)) {
    norm->order = NormOrder::before;
    NormStep(*norm).precede(values,
                            {x.dtype(), DType::f32, DType::f32, true, NormRounding::narrow});
  }
  return exact_values(values, dtype);
}

Steps steps_after_the_norm(const SentCall& sent, Product source, NormError::Counts counts) {
  const auto& [d, spec, call] = sent;
  Steps steps = steps_of(d, call, showing(d, source));
  const std::optional<Norm> norm = norm_of(d, call, source);
  if (!norm) return steps;
  steps.erase(steps.begin());
  const Index heads =
      norm->kind != NormKind::rms_token ? 1 : (source == Product::q ? call.q_heads : call.k_heads);
  steps.push_back(std::make_shared<NormError>(*norm, Shape{1, 1, heads, spec.head_dim}, counts));
  return steps;
}

}  // namespace ropecheck
