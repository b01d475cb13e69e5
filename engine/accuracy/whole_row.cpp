#include "engine/accuracy/whole_row.hpp"

#include <algorithm>

#include "engine/accuracy/probes.hpp"
#include "harness/cases/derived_positions.hpp"
#include "harness/cases/limits.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostElementsInARow = Index{1} << 24;

/// A centred line has as many cells below 0.
Index cells_per_position(const Declaration& declaration) {
  return declaration.grid_coordinates == GridCoordinates::centred ? 2 : 1;
}

}  // namespace

Objection why_no_whole_row(const Declaration& declaration) {
  if (declaration.grid_coordinates > GridCoordinates::centred || declaration.grid_scale != 1)
    return "its coordinates depend on the size of a grid, and run along no context";
  if (declaration.is_fused()) return "it takes no positions, and has fused steps";
  return std::nullopt;
}

Index longest_whole_row(const Declaration& declaration, const Spec& spec) {
  const Index tokens =
      allowed_tokens(declaration, kMostElementsInARow / kProbeHeads / spec.head_dim);
  return std::min(tokens - declaration.prefix_tokens, highest_position(declaration, spec) + 1) /
         cells_per_position(declaration);
}

std::vector<Call> whole_row_calls(const Declaration& declaration, DType dtype, Index length) {
  const Index cells = length * cells_per_position(declaration);
  const int axes = declaration.spec.value().axis_count();
  std::vector<Call> calls;
  for (int axis = 0; axis < axes; ++axis) {
    Call& call = calls.emplace_back(
        probe_call(declaration, dtype, index_range(0, declaration.prefix_tokens + cells)));
    if (!declaration.has_grid()) break;
    call.grid = Grid{std::vector<Index>(axes, 1)};
    call.grid->sides[axis] = cells;
    call.positions = derived_positions(declaration, call, {});
  }
  return calls;
}

Tensor rotate_whole_row(Session& session, const Declaration& declaration, const Tensor& probes) {
  const Shape shape = probes.shape();
  const std::vector<Call> calls = whole_row_calls(declaration, probes.dtype(), shape.tokens);
  const auto form = lower(session.spec());
  Tensor y;
  for (int axis = 0; axis < std::ssize(calls); ++axis) {
    const Call& call = calls[axis];
    const auto own =
        std::span(call.positions).subspan(axis * call.batch * call.tokens, call.tokens);
    const Index first = std::ranges::find(own.subspan(declaration.prefix_tokens), 0) - own.begin();
    std::vector<Index> sent = index_range(-first, call.tokens - first);
    for (Index& token : sent) token = std::clamp<Index>(token, 0, shape.tokens - 1);
    const Tensor along =
        take(rotate_probes(session, call, take(probes, Dimension::tokens, sent)).rotated(),
             Dimension::tokens, index_range(first, first + shape.tokens));
    if (axis == 0) y = along;
    for (const Plane& plane : form->planes) {
      for (Index vector = 0; vector < shape.vectors() && axis > 0 && plane.axis == axis; ++vector) {
        for (const int channel : {plane.first, plane.second})
          y.set(vector, channel, along.at(vector, channel));
      }
    }
  }
  return y;
}

}  // namespace ropecheck
