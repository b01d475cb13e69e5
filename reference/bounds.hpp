// Per-element bounds from a declared precision. Derived in docs/error-model.md.
//
// A kernel that keeps its precision returns R(angle + drift) x + noise. AngleError limits the
// drift; the noise comes from cos and sin, the table, the products, their sum and the output.
#pragma once

#include <algorithm>
#include <cmath>

#include "reference/angle_error.hpp"
#include "reference/oracle.hpp"
#include "reference/rounding.hpp"

namespace ropecheck {

/// One plane at one position. For y0 the bound is
///   own |x0| + cross |x1| + sag |y0| + swing |y1| + floor,
/// and for y1 the same with the indices exchanged.
template <class Real>
struct Rotor {
  Turn<Real> turn;
  Real own;
  Real cross;
  Real sag;
  Real swing;
};

template <class Real>
struct Enclosure {
  Pair<Real> exact;
  Pair<Real> bound;
};

template <class Real>
Enclosure<Real> enclose(const Rotor<Real>& rotor, Real floor, Pair<Real> x) {
  const Pair<Real> y = rotor.turn(x);
  const Real x0 = std::fabs(x.first);
  const Real x1 = std::fabs(x.second);
  const Real y0 = std::fabs(y.first);
  const Real y1 = std::fabs(y.second);
  return {y,
          {floor + rotor.own * x0 + rotor.cross * x1 + rotor.sag * y0 + rotor.swing * y1,
           floor + rotor.own * x1 + rotor.cross * x0 + rotor.sag * y1 + rotor.swing * y0}};
}

class Bounds {
 public:
  Bounds(Oracle oracle, const Precision& precision, DType data, Delivery delivery = {});

  const Oracle& oracle() const { return oracle_; }
  const NormalForm& form() const { return oracle_.form(); }
  DType dtype() const { return dtype_; }
  const AngleError& angle_error() const { return angle_error_; }

  template <class Real>
  Rotor<Real> rotor(int plane, Index position, bool inverse) const {
    Turn<Real> turn = oracle_.delivered_turn<Real>(plane, position, delivery_);
    if (inverse) turn.sin = -turn.sin;
    const double drift = angle_error_.as_delivered(plane, std::fabs(static_cast<double>(position)));
    const double sine = std::min(drift, 1.0);
    const double versine = std::min(drift * drift / 2, 2.0);
    // The largest |cos| and |sin| anywhere within the drift.
    const double cos = std::fabs(static_cast<double>(turn.cos));
    const double sin = std::fabs(static_cast<double>(turn.sin));
    const double largest_cos = std::min(cos + sin * sine, 1.0);
    const double largest_sin = std::min(sin + cos * sine, 1.0);
    const double grown = 1 + result_relative_;
    return {.turn = turn,
            .own = (largest_cos * product_relative_ + product_absolute_) * grown,
            .cross = (largest_sin * product_relative_ + product_absolute_) * grown,
            .sag = versine * grown + result_relative_,
            .swing = sine * grown};
  }

  /// What underflow can add to any element.
  long double floor() const { return floor_; }

  /// The length of one plane's noise after `rotations` rotations, relative to the plane's length
  /// and against the exact rotation. It does not depend on the position.
  Rounding plane_noise(int rotations) const;

  /// How far the mean of |y| / |x| over thousands of angles may be from 1, if rounding is to
  /// nearest.
  double bias_limit() const { return bias_limit_; }

  /// Whether an input of this magnitude, or a product of it, can overflow.
  bool input_can_overflow(long double magnitude) const { return magnitude >= input_limit_; }
  /// The largest result that the arithmetic and the output can both hold.
  double result_limit() const { return result_limit_; }

  /// Whether the results allowed at this position and at its neighbour differ in some plane.
  bool resolves(Index position) const;

 private:
  Oracle oracle_;
  DType dtype_;
  Delivery delivery_;
  AngleError angle_error_;
  double product_relative_;  ///< Per unit of |x cos| or |x sin|.
  double product_absolute_;  ///< Per unit of |x|.
  double result_relative_;
  long double floor_;
  Rounding plane_noise_;
  double bias_limit_;
  double input_limit_;
  double result_limit_;
};

}  // namespace ropecheck
