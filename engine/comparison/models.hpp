// Compares what two model files say. Each line gives the first file's value, and then the second's.
#pragma once

#include "engine/results/comparison.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {

Comparison compare(const Model& first, const Model& second);

/// "only the first rotates layers 3, 7", unless there are none.
void add_layer_difference(std::string_view what, std::span<const Index> layers,
                          Comparison& comparison);

/// Which channels turn, and by which axis. Each line begins with `prefix`.
void compare_arrangements(const Spec& first, const Spec& second, bool may_be_permuted,
                          const std::string& prefix, Comparison& comparison);

}  // namespace ropecheck
