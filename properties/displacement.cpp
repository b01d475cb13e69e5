// <R_m q, R_n k> = <q, R_(n-m) k>: a score depends on n - m alone, and on its sign.
#include <functional>

#include "properties/support/by_value.hpp"
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

/// A key for `q` that is not parallel to it, so that n - m and m - n score differently.
BoundedTensor key_for(const BoundedTensor& q, const NormalForm& form) {
  std::vector<Index> channels = index_range(0, form.spec.head_dim);
  for (const Plane& plane : form.planes) std::swap(channels[plane.first], channels[plane.second]);
  return q.take(Dimension::channels, channels);
}

std::vector<Index> difference(const Call& to, const Call& from) {
  std::vector<Index> result(to.positions.size());
  std::ranges::transform(to.positions, from.positions, result.begin(), std::minus{});
  return result;
}

/// Each head of q is scored against another head of k, to bring in both of a kernel's paths.
void check_scores(Session& session, const Case& c, const Call& at_m, const Call& at_n) {
  const BoundedTensor q(make_input(c.spec, c.calls.front()));
  const BoundedTensor k = key_for(heads_reversed(q), session.oracle().form());
  const auto key_at = [&](const Call& call) { return heads_reversed(rotate(session, call, k)); };
  const BoundedTensor q_at_m = rotate(session, at_m, q);
  const BoundedTensor k_at_n = key_at(at_n);
  const Scores scores{q_at_m, k_at_n};

  const Call apart = at_positions(at_n, difference(at_n, at_m));
  if (session.accepts(apart)) {
    expect_equal_scores(session, scores, {q, key_at(apart)}, "<R_m q, R_n k> = <q, R_(n-m) k>");
  }
  const Call later_m = at_positions(at_m, shifted(at_m.positions, c.shift));
  const Call later_n = at_positions(at_n, shifted(at_n.positions, c.shift));
  if (session.accepts(later_m) && session.accepts(later_n)) {
    expect_equal_scores(session, scores, {rotate(session, later_m, q), key_at(later_n)},
                        "a common shift leaves scores unchanged");
  }
  const BoundedTensor predicted =
      heads_reversed(rotate_exactly(session.oracle(), k, apart.positions));
  expect_equal_scores(session, scores, {q, predicted}, "a score is the one predicted for n - m");
}

void check_displacement(Session& session, const Case& c) {
  Call at_m = c.calls.front();
  Call at_n = at_positions(at_m, second_positions_of(at_m));
  if (!offers(session.declaration(), Ability::any_positions)) {
    // The target picks its own positions, so its tokens are scored against its last one.
    const BoundedTensor x(make_input(c.spec, at_m));
    return expect_scores_against_last(session, x, rotate(session, at_m, x), at_m.positions);
  }
  if (session.declaration().min_position >= 0) {
    for (std::size_t i = 0; i < at_m.positions.size(); ++i) {
      if (at_m.positions[i] > at_n.positions[i]) std::swap(at_m.positions[i], at_n.positions[i]);
    }
  }
  check_scores(session, c, at_positions(at_m, at_m.positions), at_n);
}

/// What attention should give depends on the distances alone.
void check_displacement_in_attention(Session& session, const Case& c) {
  const Call call = at_positions(c.calls.front(), c.calls.front().positions);
  run_judged(session, call);
  const Call later = at_positions(call, shifted(call.positions, c.shift));
  if (session.accepts(later)) run_judged(session, later);
}

}  // namespace

extern const Property kDisplacement{
    .name = "displacement",
    .statement = "<R_m q, R_n k> = <q, R_(n-m) k>; a common shift cancels; the sign of n-m counts",
    .essential = true,
    .cases = 768,
    .profile = {.two_positions = true},
    .check = check_displacement,
    .restated = {.check = check_displacement_in_attention,
                 .applies = [](const Declaration& d) { return d.attends(); }},
};

}  // namespace ropecheck
