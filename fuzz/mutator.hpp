#pragma once

#include <span>

#include "fuzz/scope.hpp"

namespace ropecheck::fuzz {

/// A case near `parent`, or a new one if that is null; always within the scope, and small.
/// `constants` are numbers that the kernel has compared something with.
Input mutate(const Scope& scope, const Input* parent, std::uint64_t seed,
             std::span<const Index> constants);

}  // namespace ropecheck::fuzz
