#pragma once

#include <span>

#include "fuzz/scope.hpp"

namespace ropecheck::fuzz {

/// A constant in the kernel, and what it was last compared with.
struct Comparison {
  Index constant = 0;
  Index value = 0;
};

/// A case near `parent`, or a new one if that is null; always within the scope, and small.
Input mutate(const Scope& scope, const Input* parent, std::uint64_t seed,
             std::span<const Comparison> comparisons);

}  // namespace ropecheck::fuzz
