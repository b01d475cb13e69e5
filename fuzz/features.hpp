// Guidance that needs no instrumentation: what a case exercised, and how near it came to its bound.
#pragma once

#include <cstdint>
#include <span>

#include "fuzz/scope.hpp"

namespace ropecheck::fuzz {

/// Sets a counter for each feature. An error sets those of all smaller errors too, so only a larger
/// one is new.
void mark_features(const Input& input, const Tally& tally, std::span<std::uint8_t> counters);

}  // namespace ropecheck::fuzz
