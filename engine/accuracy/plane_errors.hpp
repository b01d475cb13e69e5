// The arithmetic of a sweep, on one block of planes.
#pragma once

#include "reference/bounds.hpp"
#include "reference/turn_blocks.hpp"

namespace ropecheck {

template <class Real>
struct alignas(64) PairBlock {
  Lanes<Real> first;
  Lanes<Real> second;

  Pair<Real> operator[](int i) const { return {first[i], second[i]}; }
};

template <class Real>
struct RotorBlock {
  TurnBlock<Real> turns;
  Lanes<Real> own, cross, sag, swing, floor;

  Rotor<Real> operator[](int i) const {
    return {{turns.cos[i], turns.sin[i]}, own[i], cross[i], sag[i], swing[i], floor[i]};
  }
  [[gnu::always_inline]] void set(int i, const Rotor<Real>& rotor) {
    turns.cos[i] = rotor.turn.cos;
    turns.sin[i] = rotor.turn.sin;
    own[i] = rotor.own;
    cross[i] = rotor.cross;
    sag[i] = rotor.sag;
    swing[i] = rotor.swing;
    floor[i] = rotor.floor;
  }
};

/// What is expected of a block at one position. A rotor's turn is the table's, where one is
/// delivered, and so may not be the exact one.
template <class Real>
struct ExpectedBlock {
  TurnBlock<Real> exact;
  RotorBlock<Real> rotors;
  Lanes<Real> unused;   ///< 1 in the lanes past the last plane, and else 0.
  Lanes<double> slope;  ///< Of the drift.
};

/// One head's planes as they went in, came out, and should have.
template <class Real>
struct HeadBlock {
  PairBlock<Real> x;
  PairBlock<Real> y;
  PairBlock<Real> exact;
};

/// The largest so far in each plane, and one sum.
template <class Real>
struct alignas(64) ErrorBlock {
  Lanes<Real> squared{}, sum_of_squares{};
  /// An element's error over the power of two below the plane's length, and below its own size.
  Lanes<Real> binades{}, own_binades{};
  /// |sin| / (|sin| + |cos|) of the angle's error, continued to 2 at half a turn.
  Lanes<Real> pseudo_angle{};
  Lanes<Real> growth{}, shrinkage{};  ///< Of the squared length.
};

/// Keeps, in each lane, the most by which an error exceeds `ratio` times its bound. It misses NaNs.
template <class Real>
struct alignas(64) RatioWatch {
  Real ratio;
  Lanes<Real> beyond{};
};

template <class Real>
[[gnu::always_inline]] inline Real larger(Real a, Real b) {
  return a < b ? b : a;
}

/// A NaN counts as an infinite error.
template <class Real>
[[gnu::always_inline]] inline Real size_of_error(Real error) {
  constexpr Real kInfinite = std::numeric_limits<Real>::infinity();
  return std::fabs(error) < kInfinite ? std::fabs(error) : kInfinite;
}

/// 2^-floor(log2 v), for a normal v.
[[gnu::always_inline]] inline double inverse_binade(double v) {
  constexpr std::uint64_t kExponent = 0x7FFULL << 52U;
  return std::bit_cast<double>((0x7FEULL << 52U) - (std::bit_cast<std::uint64_t>(v) & kExponent));
}

/// 2^floor(log2 sqrt v), for a normal v, without a square root.
[[gnu::always_inline]] inline double binade_of_root(double v) {
  return std::bit_cast<double>(((std::bit_cast<std::uint64_t>(v) >> 52U) + 1023) >> 1U << 52U);
}

/// With kPlain, the rotors' turns are the exact ones.
template <bool kPlain, class Real>
[[gnu::always_inline]] inline void add_errors(const ExpectedBlock<Real>& expected,
                                              double smallest_normal, HeadBlock<Real>& head,
                                              ErrorBlock<Real>& errors, RatioWatch<Real>& watch) {
  const Real ratio = watch.ratio;
  ROPECHECK_INDEPENDENT
  for (int i = 0; i < kLanes; ++i) {
    const Pair<Real> x = head.x[i];
    const Pair<Real> y = head.y[i];
    const auto [asked, bound] = enclose(expected.rotors[i], x);
    const Pair<Real> exact = kPlain ? Pair<Real>{asked.first, asked.second}
                                    : Turn<Real>{expected.exact.cos[i], expected.exact.sin[i]}(x);
    const Real e0 = std::fabs(y.first - exact.first);
    const Real e1 = std::fabs(y.second - exact.second);
    const Real norm2 =
        exact.first * exact.first + (exact.second * exact.second + expected.unused[i]);
    const Real squared = size_of_error((e0 * e0 + e1 * e1) / norm2);
    errors.squared[i] = larger(errors.squared[i], squared);
    errors.sum_of_squares[i] += squared;

    // Below the oracle's own error, an element's size is not known.
    const double norm =
        binade_of_root(larger(static_cast<double>(norm2), smallest_normal * smallest_normal));
    const double least = larger(norm * kOracleError<Real>, smallest_normal);
    const auto own = [least](Real value) {
      return inverse_binade(larger(std::fabs(static_cast<double>(value)), least));
    };
    errors.binades[i] = larger(errors.binades[i], larger(e0, e1) * inverse_binade(norm));
    errors.own_binades[i] =
        larger(errors.own_binades[i], larger(e0 * own(exact.first), e1 * own(exact.second)));

    watch.beyond[i] =
        larger(watch.beyond[i], larger(std::fabs(y.first - asked.first) - ratio * bound.first,
                                       std::fabs(y.second - asked.second) - ratio * bound.second));
    head.exact.first[i] = exact.first;
    head.exact.second[i] = exact.second;
  }
}

/// For the unit probe, after add_errors.
template <class Real>
[[gnu::always_inline]] inline void add_polar_errors(const HeadBlock<Real>& head,
                                                    ErrorBlock<Real>& errors) {
  ROPECHECK_INDEPENDENT
  for (int i = 0; i < kLanes; ++i) {
    const auto [cos, sin] = head.exact[i];
    const Real e0 = head.y.first[i] - cos;
    const Real e1 = head.y.second[i] - sin;
    const Real norm2 = cos * cos + sin * sin;
    const Real along = cos * e0 + sin * e1;
    const Real across = std::fabs(cos * e1 - sin * e0);
    const Real share = across / (across + std::fabs(norm2 + along));
    const Real growth = (2 * along + e0 * e0 + e1 * e1) / norm2;
    // A result with no direction, as 0 or NaN, counts as half a turn off.
    const Real pseudo = norm2 + along < 0 ? 2 - share : share;
    errors.pseudo_angle[i] = larger(errors.pseudo_angle[i], pseudo <= 2 ? pseudo : 2);
    errors.growth[i] = larger(errors.growth[i], growth < 0 ? 0 : size_of_error(growth));
    errors.shrinkage[i] = larger(errors.shrinkage[i], -growth);
  }
}

}  // namespace ropecheck
