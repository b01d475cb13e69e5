// |R_p x| = |x| in each plane, and <R_p q, R_p k> = <q, k>, up to the gain.
// A wrong angle keeps lengths, so their tolerance has no angle term and is as sharp at position
// 2^31 as at 0.
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

void expect_lengths_kept(Session& session, const BoundedTensor& x, const BoundedTensor& y) {
  const Bounds& bounds = session.bounds(x.dtype());
  WorstComparison worst;
  in_wider_type(x.dtype(), [&]<class Real>(Real) {
    BoundedPlanes<Real> before(bounds, x);
    BoundedPlanes<Real> after(bounds, y);
    for (Index vector = 0; vector < x.shape().vectors(); ++vector) {
      if (y.exclusion(vector) != Exclusion::none) continue;
      before.read(vector);
      after.read(vector);
      worst.add_head(vector, after.count(), [from = before.head(), to = after.head()](int plane) {
        return WorstComparison::Numbers<Real>{to[plane].length, from[plane].length,
                                              to[plane].noise};
      });
    }
  });
  worst.settle(session, x.shape(), "the length", "each plane keeps its length");
}

void check_orthogonality(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  const BoundedTensor x(make_input(c.spec, call));
  const BoundedTensor y = rotate(session, call, x);
  expect_lengths_kept(session, x, y);
  expect_equal_scores(session, {y, heads_reversed(y)}, {x, heads_reversed(x)},
                      "heads at one position keep their inner products");
}

}  // namespace

extern const Property kOrthogonality{
    .name = "orthogonality",
    .statement =
        "each plane's norm and the inner products at one position are kept, up to the gain",
    .essential = true,
    .needs_angles = false,
    .uses = std::nullopt,
    .cases = 768,
    .check = check_orthogonality,
};

}  // namespace ropecheck
