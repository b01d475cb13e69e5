#include <cmath>
#include <cstdint>

#include "impl/ropecheck_kernels.h"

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

void ropecheck_make_planes(int32_t count, const double* frequencies, const double* frequencies_low,
                           const int32_t* axes, ropecheck_plane* planes) {
  for (int32_t i = 0; i < count; ++i) {
    const double low = frequencies_low != nullptr ? frequencies_low[i] : 0;
    const double leading = frequencies[i] * kTurnsPerRadian;
    const double trailing = std::fma(frequencies[i], kTurnsPerRadian, -leading) +
                            frequencies[i] * kTurnsPerRadianLow + low * kTurnsPerRadian;
    const __uint128_t step = fixed_point(leading) + fixed_point(trailing);
    planes[i] = {static_cast<uint64_t>(step >> 64U), static_cast<uint64_t>(step),
                 axes != nullptr ? axes[i] : 0};
  }
}
