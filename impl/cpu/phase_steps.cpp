#include <cmath>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {
namespace {

// 1 / 2 pi as the sum of two doubles.
constexpr double kTurnsPerRadian = 0x1.45f306dc9c883p-3;
constexpr double kTurnsPerRadianLow = -0x1.6b01ec5417056p-57;

/// `turns` modulo 1, in units of 2^-128.
__uint128_t fixed_point(double turns) {
  const double scaled = (std::fabs(turns) - std::floor(std::fabs(turns))) * 0x1p64;
  const double high = std::floor(scaled);
  const __uint128_t magnitude = __uint128_t{static_cast<std::uint64_t>(high)} << 64U |
                                static_cast<std::uint64_t>((scaled - high) * 0x1p64);
  return turns < 0 ? -magnitude : magnitude;
}

}  // namespace

PhaseSteps phase_steps(std::span<const double> frequencies, std::span<const double> remainders) {
  PhaseSteps steps;
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    const double leading = frequencies[i] * kTurnsPerRadian;
    const double trailing = std::fma(frequencies[i], kTurnsPerRadian, -leading) +
                            frequencies[i] * kTurnsPerRadianLow + remainders[i] * kTurnsPerRadian;
    const __uint128_t step = fixed_point(leading) + fixed_point(trailing);
    steps.high.push_back(static_cast<std::uint64_t>(step >> 64U));
    steps.low.push_back(static_cast<std::uint64_t>(step));
  }
  return steps;
}

}  // namespace ropecheck::cpu
