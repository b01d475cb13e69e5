// The authority: frequencies and rotations to 50 digits. Slow to compile; include it sparingly.
#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cstdint>
#include <vector>

#include "reference/spec.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

/// 64 digits, so that 50 are left after an angle near 2^31 is reduced.
using Big = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<64>,
                                          boost::multiprecision::et_off>;

/// base^(-2i / rotary_dim) for each plane i.
std::vector<Big> exact_frequencies(const Spec& spec);

Turn<Big> exact_turn(const Big& angle);

}  // namespace ropecheck
