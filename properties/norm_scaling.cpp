// norm(c x) with c^2 eps = norm(x) with eps. c is a power of two, so the two inputs are exact.
#include "harness/cases/inputs.hpp"
#include "properties/support/by_value.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

/// Squares of so much more still fit f32, and no longer f16.
constexpr int kMostDoublings = 12;

Objection why_not_norm_scaling(const Declaration& declaration) {
  return declaration.norm == NormKind::none ? "no norm is declared" : Objection{};
}

void check_norm_scaling(Session& session, const Case& c) {
  const Declaration& d = session.declaration();
  Call call = c.calls.front();
  const Tensor x = make_input(c.spec, call);
  const Tensor v = session.values_for(call);
  const ProductResults expected = run_judged(session, call, x, v);

  const int doublings = 1 + static_cast<int>(call.data.seed % kMostDoublings);
  Tensor scaled = x;
  for (Index i = 0; i < x.shape().elements(); ++i)
    scaled.set(0, i, std::ldexp(x.at(0, i), doublings));
  // A new eps may cost a compilation. With the old one, results differ by what eps was worth.
  const double eps = std::ldexp(call.norm.eps, 2 * doublings);
  const bool scales_eps = d.eps == 0 && !d.compiles && eps <= 1;
  if (scales_eps) call.norm.eps = eps;
  const ProductResults results = run_judged(session, call, scaled, v);
  // Other data may underflow or overflow on one side alone.
  if (scales_eps && d.norms == Norms::qk && call.data.pattern == Pattern::gaussian &&
      call.dtype != DType::f16)
    expect_same_results(session, results, expected, "scaling the input changes nothing");
}

}  // namespace

extern const Property kNormScaling{
    .name = "norm-scaling",
    .statement = "scaling the input of a norm changes nothing, but for eps",
    .needs_angles = false,
    .needs = {},
    .cases = 512,
    .inapplicable = why_not_norm_scaling,
    .check = check_norm_scaling,
};

}  // namespace ropecheck
