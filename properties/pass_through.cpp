// What is not rotated keeps its bits, -0, subnormals and Inf included.
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

Objection why_not_pass_through(const Declaration& declaration) {
  if (declaration.nope_outputs == NopeOutputs::none && !declaration.takes_v())
    return "the unrotated parts are not returned";
  if (declaration.has_unrotated_channels() || declaration.takes_v()) return std::nullopt;
  return declaration.spec ? "every channel is rotated, and V is not declared"
                          : "neither partial rotation nor V is declared";
}

void check_pass_through(Session& session, const Case& c) {
  Call call = c.calls.front();
  // A gradient may change the sign of a zero.
  if (session.declaration().autograd) call = preserving({Invariant::direction}, call);
  const Tensor x = make_input(c.spec, call);
  const Tensor v = session.values_for(call);
  const Output output = session.run(call, x, v);
  expect_bits(session.coverage(), output.rotated(), x, c.spec.unrotated(), "y",
              "unrotated channels keep their bits");
  expect_bits(session.coverage(), output.v, v, {0, c.spec.head_dim}, "v", "V keeps its bits");
}

}  // namespace

extern const Property kPassThrough{
    .name = "pass-through",
    .statement = "unrotated channels and V keep their bits",
    .needs_angles = false,
    .needs = {Invariant::dtype, Invariant::unrotated_bits, Invariant::every_result},
    .uses = std::nullopt,
    .cases = 768,
    .profile = {.views = 50, .unrotated = true},
    .inapplicable = why_not_pass_through,
    .check = check_pass_through,
};

}  // namespace ropecheck
