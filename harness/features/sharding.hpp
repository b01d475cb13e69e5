#pragma once

#include "harness/cases/case.hpp"

namespace ropecheck {

/// The index in a whole sequence of a rank's token, of which that rank has `count`.
Index step_of(const RankShare& share, Index token, Index count);

/// The call that all ranks share, at the same offsets. Given values become Gaussian ones.
Call unsharded(const Call& call);

/// The tokens of the unsharded call that are in this one.
std::vector<Index> tokens_of_the_rank(const Call& call);

}  // namespace ropecheck
