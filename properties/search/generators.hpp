// The parts of a case. Each function draws inside rc::gen::exec.
#pragma once

#include "properties/search/generator.hpp"

namespace ropecheck {

Spec draw_spec(const Declaration& declaration, const Aim& aim, Scale scale);

/// Sets the batch, tokens, heads and token_step.
void draw_shape(const Declaration& declaration, const Aim& aim, Scale scale, const Spec& spec,
                Call& call);

/// Where the positions of one case may lie.
struct PositionRange {
  Index lowest;
  Index highest;
};

PositionRange draw_position_range(const Declaration& declaration, const Spec& spec,
                                  const Call& call);
std::vector<Index> draw_positions(const Declaration& declaration, const Call& call,
                                  PositionRange range, bool consecutive);
/// A shift that keeps all of the call's positions in the range.
Index draw_shift(const Call& call, PositionRange range);

/// Only the guard and the table's length vary, unless `with_views`.
Storage draw_storage(const Declaration& declaration, bool with_views);

}  // namespace ropecheck
