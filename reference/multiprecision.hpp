// The authority: frequencies and rotations to 50 digits. Slow to compile; include it sparingly.
#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cstdint>
#include <vector>

#include "reference/schedules/spectrum.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

/// 64 digits, so that 50 are left after an angle near 2^31 is reduced.
using Big = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<64>,
                                          boost::multiprecision::et_off>;

/// Of a positive number. Boost's own takes four times as long, and xPos has one in every plane.
Big log(const Big& x);

struct BigNumbers {
  using Number = Big;

  Big operator()(double constant) const { return constant; }
  static Big two_pi() { return boost::math::constants::two_pi<Big>(); }
  static Big given(double frequency) { return frequency; }
  static std::vector<Big> ladder(const Big& base, int planes);
  static Big times_a_power(const Big& x) { return x; }
  static Big by_difference(const Big& x, const Big& /*a*/, const Big& /*b*/) { return x; }
};

/// In a call of this length. The frequencies have no sign.
Spectrum<BigNumbers> exact_spectrum(const Spec& spec, std::int64_t length = 0);

Turn<Big> exact_turn(const Big& angle);

}  // namespace ropecheck
