// q and k are normed, before or after the rotation.
#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/products.hpp"

namespace ropecheck {

/// Of q or of k; nothing if the target does not norm it.
std::optional<Norm> norm_of(const FusedDeclaration& d, const Call& call, Product source);

}  // namespace ropecheck
