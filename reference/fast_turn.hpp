// cos and sin of a phase in a few nanoseconds: a coarse table, corrected by a short Taylor series.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "reference/normal_form.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

static_assert(std::numeric_limits<long double>::digits >= 64,
              "f64 data is judged in long double, which must be wider than double");

/// Bounds the absolute error of fast_turn plus that of applying it, per unit of |x0| + |x1|.
/// fast_turn takes at most half of it.
template <class Real>
constexpr double kOracleError = std::is_same_v<Real, double> ? 0x1p-49 : 0x1p-60;

namespace detail {

constexpr unsigned kCoarseBits = 10;
constexpr std::size_t kCoarseSteps = std::size_t{1} << kCoarseBits;

template <class Real>
std::array<Turn<Real>, kCoarseSteps> make_coarse_turns() {
  constexpr std::size_t kQuarter = kCoarseSteps / 4;
  std::array<Turn<Real>, kCoarseSteps> turns{};
  for (std::size_t i = 0; i < kQuarter; ++i) {
    const long double angle = std::numbers::pi_v<long double> * i / (2 * kQuarter);
    turns[i] = {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
  }
  for (std::size_t i = kQuarter; i < kCoarseSteps; ++i) {
    turns[i] = {-turns[i - kQuarter].sin, turns[i - kQuarter].cos};
  }
  return turns;
}

template <class Real>
inline const auto kCoarseTurns = make_coarse_turns<Real>();

}  // namespace detail

inline Phase phase_at(const Plane& plane, std::int64_t position) {
  return plane.phase_step * static_cast<Phase>(position);
}

/// A phase as the nearest entry of the table, and the angle that is left.
template <class Real>
struct CoarseTurn {
  Turn<Real> nearest;
  Real rest;  ///< In radians.

  explicit CoarseTurn(Phase phase) {
    using detail::kCoarseBits;
    // The bits below the table index, read as a signed offset from the nearest table entry.
    const auto offset = static_cast<std::int64_t>(phase >> (64 - kCoarseBits));
    const auto index = static_cast<std::size_t>(phase >> (128 - kCoarseBits)) + (offset < 0);
    nearest = detail::kCoarseTurns<Real>[index % detail::kCoarseSteps];
    constexpr Real kRadiansPerUnit =
        std::numbers::pi_v<Real> * Real{0x1p-63} / detail::kCoarseSteps;
    rest = static_cast<Real>(offset) * kRadiansPerUnit;
  }
};

/// |r| <= pi / 1024, so the first terms left out are below 2^-70.
template <class Real>
[[gnu::always_inline]] inline Turn<Real> turned_further(Turn<Real> coarse, Real r) {
  const Real r2 = r * r;
  const Real sine = r - r * r2 * (Real{1} / 6 - r2 * (Real{1} / 120));
  const Real versine = r2 * (Real{1} / 2 - r2 * (Real{1} / 24 - r2 * (Real{1} / 720)));
  return {coarse.cos - (coarse.cos * versine + coarse.sin * sine),
          coarse.sin - (coarse.sin * versine - coarse.cos * sine)};
}

template <class Real>
Turn<Real> fast_turn(Phase phase) {
  const CoarseTurn<Real> coarse(phase);
  return turned_further(coarse.nearest, coarse.rest);
}

}  // namespace ropecheck
