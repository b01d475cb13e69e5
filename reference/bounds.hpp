// Per-element bounds from a declared precision. Derived in docs/error-model.md.
//
// A kernel that keeps its precision returns gain R(angle + drift) x + noise. AngleError limits
// the drift; the noise comes from cos and sin, the gain, the table, the products, their sum and the
// output.
#pragma once

#include <algorithm>
#include <cmath>

#include "reference/angle_error.hpp"
#include "reference/error_sources.hpp"
#include "reference/gain_error.hpp"
#include "reference/oracle.hpp"
#include "reference/rounding.hpp"
#include "reference/steps/step.hpp"

namespace ropecheck {

/// The exact turn of one plane at one position, with the weights of its bound. For y0 that is
///   own |x0| + cross |x1| + sag |y0| + swing |y1| + floor,
/// and for y1 the same with the indices exchanged.
template <class Real>
struct Rotor {
  Turn<Real> turn;
  Real own;
  Real cross;
  Real sag;
  Real swing;
  Real floor;
};

template <class Real>
struct Enclosure {
  Pair<Real> exact;
  Pair<Real> bound;
};

template <class Real>
[[gnu::always_inline]] inline Enclosure<Real> enclose(const Rotor<Real>& rotor, Pair<Real> x) {
  const Pair<Real> y = rotor.turn(x);
  const Real x0 = std::fabs(x.first);
  const Real x1 = std::fabs(x.second);
  const Real y0 = std::fabs(y.first);
  const Real y1 = std::fabs(y.second);
  return {y,
          {rotor.floor + rotor.own * x0 + rotor.cross * x1 + rotor.sag * y0 + rotor.swing * y1,
           rotor.floor + rotor.own * x1 + rotor.cross * x0 + rotor.sag * y1 + rotor.swing * y0}};
}

/// The exact result and its bound, for an input that the kernel holds only to within `radius` of
/// `x`.
template <class Real>
Enclosure<Real> enclose(const Rotor<Real>& rotor, Pair<Real> x, Pair<Real> radius) {
  const auto added = [&](Real own, Real other) {
    const Real cos = std::fabs(rotor.turn.cos);
    const Real sin = std::fabs(rotor.turn.sin);
    return (1 + rotor.sag) * (cos * own + sin * other) + rotor.swing * (cos * other + sin * own) +
           rotor.own * own + rotor.cross * other;
  };
  const auto [exact, bound] = enclose(rotor, x);
  return {exact,
          {bound.first + added(radius.first, radius.second),
           bound.second + added(radius.second, radius.first)}};
}

/// The least and the most gain of any plane in a head.
struct GainRange {
  double least = 1;
  double most = 1;
};

class Bounds {
 public:
  Bounds(Oracle oracle, const Precision& precision, DType data, Delivery delivery = {},
         Steps steps = {});

  const Oracle& oracle() const { return oracle_; }
  const NormalForm& form() const { return oracle_.form(); }
  DType dtype() const { return dtype_; }
  const Effect& effect() const { return effect_; }
  bool keeps(Invariant invariant) const { return !effect_.broken.contains(invariant); }
  const Steps& steps() const { return steps_; }
  const WorkTypes& types() const { return types_; }
  /// Of the same kernel, with other steps.
  Bounds with_steps(Steps steps) const {
    return {oracle_, precision_, dtype_, delivery_, std::move(steps)};
  }
  const AngleError& angle_error() const { return angle_error_; }
  const GainError& gain_error() const { return gain_error_; }

  template <class Real>
  Rotor<Real> rotor(int plane, Index position, Side side = Side::query) const {
    Turn<Real> turn = oracle_.delivered_turn<Real>(plane, position, side, delivery_);
    turn = {turn.cos * effect_.scale, turn.sin * effect_.sin_sign * effect_.scale};
    const bool varies = form().decays() || shift_unit_ != 0;
    const Terms terms = varies
                            ? terms_for(static_cast<double>(form().gain_at(plane, position, side)),
                                        form().steps_from_center(position, side),
                                        shift_error(form().planes[plane].frequency, position))
                            : terms_;
    const double distance = std::fabs(static_cast<double>(position));
    return rotor_for(turn, angle_error_.as_delivered(plane, distance), terms);
  }

  /// Whether a rotor follows from the exact turn and the drift alone.
  bool has_plain_rotors() const {
    return !delivers_table(delivery_.form) && !form().decays() && shift_unit_ == 0 &&
           steps_.empty();
  }
  /// `rotor` where rotors are plain, in a form that a loop can vectorise. `turn` includes the gain.
  template <class Real>
  [[gnu::always_inline]] Rotor<Real> plain_rotor(Turn<Real> turn, double drift) const {
    return rotor_for(turn, drift, terms_);
  }

  /// An unrotated element that does not keep its bits: the exact value, and the bound.
  template <class Real>
  Pair<Real> passed_through(Real x, Real radius = 0) const {
    const Real exact = x * effect_.scale;
    radius *= effect_.scale;
    return {exact, radius + (std::fabs(exact) + radius) * passing_.relative +
                       static_cast<Real>(passing_.absolute)};
  }

  GainRange gains(Index position, Side side) const;

  /// The least that underflow can add to an element.
  long double floor() const { return least_floor_; }

  /// The length of the noise in any plane of a head, against the exact rotation and divided by the
  /// gain. It is relative to the plane's length, and depends on the position only under xPos or
  /// `shifted`.
  Rounding plane_noise(Index position = 0, Side side = Side::query) const;

  /// Bounds the length of a plane's error against the exact rotation, for any input plane of length
  /// 1 or more that does not overflow.
  ErrorSources sources(int plane, Index position) const;

  /// How far the mean of |y| / |x| over thousands of angles may be from 1, if rounding is to
  /// nearest.
  double bias_limit(Index position = 0) const;

  /// Whether an input of this magnitude, the gain, or a product of them can overflow.
  bool can_overflow(long double magnitude, GainRange gains) const;
  /// The largest result that the arithmetic and the output can both hold.
  double result_limit() const { return result_limit_; }
  /// A result may overflow where its magnitude and its bound together pass this.
  double overflow_limit() const { return epilogue_.overflow_limit; }

  /// Whether the results allowed at this position of an axis, and at its neighbour, differ in some
  /// plane. An axis that no plane turns by has nothing to tell apart. The neighbour of a real
  /// coordinate is 1 away.
  bool resolves(Index position, int axis = 0) const;

 private:
  /// The error of the two products, for one gain.
  struct Terms {
    double gain;
    double relative;  ///< Per unit of |x cos| or |x sin|, the gain included.
    double absolute;  ///< Per unit of |x|.
    long double floor;
    double narrow_floor;  ///< For judging in double, without long double's slow instructions.
  };

  template <class Real>
  [[gnu::always_inline]] Rotor<Real> rotor_for(Turn<Real> turn, double drift,
                                               const Terms& terms) const {
    const auto least = [](double a, double b) { return b < a ? b : a; };
    const auto most = [](double a, double b) { return a < b ? b : a; };
    const double sine = least(drift, 1);
    const double versine = least(drift * drift / 2, 2);
    // The largest |cos| and |sin| anywhere within the drift.
    const double cos = std::fabs(static_cast<double>(turn.cos));
    const double sin = std::fabs(static_cast<double>(turn.sin));
    const double largest_cos = least(cos + sin * sine, most(cos, terms.gain));
    const double largest_sin = least(sin + cos * sine, most(sin, terms.gain));
    const double grown = 1 + result_.relative;
    return {.turn = turn,
            .own = (largest_cos * terms.relative + terms.absolute) * grown,
            .cross = (largest_sin * terms.relative + terms.absolute) * grown,
            .sag = versine * grown + result_.relative,
            .swing = sine * grown,
            .floor =
                std::is_same_v<Real, double> ? terms.narrow_floor : static_cast<Real>(terms.floor)};
  }

  /// `shift` is an absolute error of cos and sin.
  Terms terms_for(double gain, Index steps, double shift = 0) const;
  /// What cos loses by being the sin of a shifted angle.
  double shift_error(double frequency, Index position) const;
  Rounding noise_for(const Terms& terms) const;

  Oracle oracle_;
  Precision precision_;
  DType dtype_;
  Steps steps_;
  Effect effect_;
  WorkTypes types_;
  Epilogue epilogue_;
  Delivery delivery_;
  AngleError angle_error_;
  GainError gain_error_;
  double shift_unit_ = 0;  ///< The rounding of a shifted angle, or 0 if none is.
  double fastest_ = 0;     ///< The largest |frequency|; 0 where angles are reduced.
  double reduced_ = 0;     ///< The largest angle that a reduction leaves; 0 if there is none.
  double trig_relative_;
  double trig_absolute_;  ///< Per unit of gain.
  Rounding factor_;       ///< Of cos or sin as a multiplier, but for trig_absolute_.
  Rounding product_;
  Rounding result_;

  Rounding passing_;

  long double least_floor_;
  Terms terms_;  ///< At xPos's center, and so everywhere under other schedules.
  Rounding plane_noise_;
  double bias_limit_;
  double factor_limit_ = 0;
  double product_limit_;
  double result_limit_;
};

}  // namespace ropecheck
