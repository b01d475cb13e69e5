// |y - R_p x| <= bound, for every element.
#include <fmt/core.h>

#include "properties/support/by_value.hpp"
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"
#include "reference/judge.hpp"

namespace ropecheck {
namespace {

void check_reference(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  if (needs_result_judge(session.declaration(), call)) {
    run_judged(session, call);
    return;
  }
  const Tensor x = make_input(c.spec, call);
  const Tensor y = session.run(call, x).rotated();
  expect_exact(session, call, x, y, "every element is within its bound of the exact value");
  if (const auto changed = find_changed_unrotated(c.spec, x, y)) {
    throw Violation{{FailureKind::bits, "unrotated channels keep their value",
                     fmt::format("y{} = {}, expected {}",
                                 index_text(x.shape(), changed->vector, changed->channel),
                                 changed->actual, changed->exact)}};
  }
}

}  // namespace

extern const Property kReference{
    .name = "reference",
    .statement = "every element lies within the bound of the exact value",
    .essential = true,
    .needs = {},
    .uses = std::nullopt,
    .cases = 2560,
    .profile = {.views = 30, .largest_calls = true},
    .check = check_reference,
};

}  // namespace ropecheck
