#pragma once

#include <functional>
#include <vector>

#include "properties/core/case.hpp"

namespace ropecheck {

using Edit = std::function<void(Case&)>;

/// Ways to make the case simpler, the boldest first. An edit may change nothing, or leave the case
/// malformed or outside a declaration, but no chain of them returns to where it began.
std::vector<Edit> simplifications(const Case& c);

}  // namespace ropecheck
