// The positions of a kernel that is not handed one for each token.
#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"

namespace ropecheck {

/// Where each sequence begins, as its first token's position has it. An empty one begins where the
/// lowest of the others does, so that it does not lengthen the call.
std::vector<Index> offsets_of(const Call& call, std::span<const Index> positions);

/// What the kernel can derive from the call. If it takes offsets, they are those of `near`.
std::vector<Index> derived_positions(const Declaration& declaration, const Call& call,
                                     std::span<const Index> near);

/// After an edit of its sizes, gives each call the positions that follow from them.
void derive_positions(const Declaration& declaration, Case& c);

}  // namespace ropecheck
