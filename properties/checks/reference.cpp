// |y - R_p x| <= bound, for every element.
#include <fmt/core.h>

#include "properties/checks/expect.hpp"
#include "properties/checks/property.hpp"

namespace ropecheck {
namespace {

/// By value: whether the sign of a zero survives is for pass-through to say.
void expect_unrotated(const Spec& spec, const Tensor& x, const Tensor& y) {
  for (Index vector = 0; vector < x.shape().vectors(); ++vector) {
    for (Index channel = spec.rotary_dim; channel < spec.head_dim; ++channel) {
      const double expected = x.at(vector, channel);
      if (y.at(vector, channel) == expected || !std::isfinite(expected)) continue;
      throw Violation{{FailureKind::bits, "unrotated channels keep their value",
                       fmt::format("y{} = {}, expected {}", index_text(x.shape(), vector, channel),
                                   y.at(vector, channel), expected)}};
    }
  }
}

void check(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  const Tensor x = make_input(c.spec, call);
  const Tensor y = session.run(call, x).rotated();
  expect_exact(session, call, x, y, "every element is within its bound of the exact value");
  expect_unrotated(c.spec, x, y);
}

}  // namespace

extern const Property kReference{
    .name = "reference",
    .statement = "every element lies within the bound of the exact value",
    .essential = true,
    .cases = 2560,
    .aim = {.views = 30, .inverse = 15, .huge = true},
    .check = check,
};

}  // namespace ropecheck
