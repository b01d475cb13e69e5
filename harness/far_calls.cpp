#include "harness/far_calls.hpp"

#include <cmath>

#include "harness/cases/admission.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {

bool can_measure_frequency(const Declaration& d, const Spec& spec, const Call& call) {
  const Index last = kAnchorPosition + (has_position_ids(d) ? 0 : call.sent_tokens());
  return preserves(d, call,
                   {Invariant::dtype, Invariant::exact_input, Invariant::every_result,
                    Invariant::whole_positions, Invariant::whole_sequences}) &&
         offers(d, Ability::any_positions) && offers(d, Ability::further_calls) &&
         lowest_position(d, spec) <= kAnchorPosition && last <= highest_position(d, spec);
}

Call at_the_anchor(const Declaration& declaration, const Spec& spec, Call call) {
  const Index step = has_position_ids(declaration) ? 0 : call.sent_index(1);
  const std::vector<Index> starts = call.boundaries();
  std::vector<Index> positions;
  for (int axis = 0; axis < spec.axis_count(); ++axis) {
    for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
      for (Index token = 0; token < start[1] - start[0]; ++token)
        positions.push_back(kAnchorPosition + step * token);
    }
  }
  call.data = {Pattern::unit};
  call.storage.broadcast.clear();
  return at_positions(std::move(call), std::move(positions));
}

std::vector<FarHead> doubted_heads(const Bounds& bounds, const Call& call, const Tensor& x,
                                   const Tensor& y) {
  const Shape shape = x.shape();
  std::vector<FarHead> heads;
  for (Index i = 0; i < std::ssize(call.positions); ++i) {
    const Index position = call.positions[i];
    const auto plane = steady_plane(bounds, position, static_cast<int>(i / shape.all_tokens()));
    if (!plane) continue;
    const double tolerance = steady_tolerance(bounds, *plane, position);
    const Index first = i % shape.all_tokens() * shape.heads;
    for (Index vector = first; vector < first + shape.heads; ++vector) {
      const auto slip = slip_of(bounds, *plane, position, x, y, vector);
      if (slip && std::fabs(slip->radians) > tolerance + slip->noise)
        heads.push_back({vector, *plane, position, *slip});
    }
  }
  return heads;
}

}  // namespace ropecheck
