// A sweep of a kernel that takes no positions: all the probes go in one row, which begins at 0. On
// a grid, that row lies along each axis in turn.
#pragma once

#include "harness/session.hpp"

namespace ropecheck {

/// Why the kernel's coordinates cannot be made to run 0, 1, 2, ...
Objection why_no_whole_row(const Declaration& declaration);

/// The most positions that such a row can have.
Index longest_whole_row(const Declaration& declaration, const Spec& spec);

/// A call for each axis, in which that axis has at least the positions below `length`.
std::vector<Call> whole_row_calls(const Declaration& declaration, DType dtype, Index length);

/// What the kernel makes of token i of the probes at position i on every axis.
Tensor rotate_whole_row(Session& session, const Declaration& declaration, const Tensor& probes);

}  // namespace ropecheck
