// How the tensors lie in memory changes nothing.
#include "properties/support/by_value.hpp"
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

void check_strides(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  Call dense = call;
  dense.storage = {.guard = Guard::start};
  const BoundedTensor x(make_input(c.spec, call));
  const Tensor v = session.values_for(call);
  const Output plain = session.run(dense, x.values(), v);
  const BoundedTensor expected = bounded_result(session, x, plain.rotated(), judged_call(call));
  const Output viewed = session.run(call, x.values(), v);

  constexpr std::string_view kClaim = "views and in-place calls give what a dense call gives";
  expect_same(session, bounded_result(session, x, viewed.rotated(), judged_call(call)), expected,
              kClaim);
  expect_bits(session.coverage(), viewed.v, plain.v, {0, c.spec.head_dim}, "v", kClaim);
}

void check_strides_by_value(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  Call dense = call;
  dense.storage = {.guard = Guard::start};
  dense.paging.gap = 0;
  const Tensor x = make_input(c.spec, call);
  const Tensor v = session.values_for(call);
  const ProductResults expected = run_judged(session, dense, x, v);
  expect_same_results(session, run_judged(session, call, x, v), expected,
                      "views and in-place calls give what a dense call gives");
}

}  // namespace

extern const Property kStrides{
    .name = "strides",
    .statement = "views, padding, broadcast, misalignment and in-place calls change nothing",
    .needs = {Invariant::exact_input, Invariant::dtype, Invariant::unrotated_bits,
              Invariant::every_result},
    .uses = Ability::own_memory,
    .cases = 1024,
    .profile = {.views = 100},
    .check = check_strides,
    .restated = {check_strides_by_value},
};

}  // namespace ropecheck
