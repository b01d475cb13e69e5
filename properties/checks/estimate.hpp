// Values that carry their own error radius, so that a property can chain rotations and compare the
// results without naming a tolerance.
#pragma once

#include <span>

#include "properties/harness/session.hpp"

namespace ropecheck {

/// What a head has been through. Its error radius follows from this and the target's bounds.
struct Travel {
  double distance = 0;  ///< The sum of the |positions| that the target rotated it by.
  int rotations = 0;    ///< By the target.
  bool unsure = false;  ///< It met a NaN or Inf, or may have overflowed.
};

/// One plane of an estimate: `value` = R(at most `drift`) * truth + (at most `noise`).
template <class Real>
struct PlaneBall {
  Pair<Real> value;
  Real length;
  Real longest;  ///< The true length is at most this.
  Real noise;
  double drift;
};

/// Calls `action` with a zero of the type that data of this dtype is compared in.
template <class Action>
void in_wider_type(DType dtype, const Action& action) {
  dtype == DType::f64 ? action(0.0L) : action(0.0);
}

class Estimate {
 public:
  Estimate() = default;
  /// Values that the target has not touched. `dtype` is that of the calls that they are used with.
  Estimate(Tensor values, DType dtype);
  explicit Estimate(const Tensor& values) : Estimate(values, values.dtype()) {}

  const Tensor& values() const { return values_; }
  Shape shape() const { return values_.shape(); }
  DType dtype() const { return dtype_; }
  Travel travel(Index vector) const;
  void set_travel(Index vector, Travel travel);

  /// The same heads, with other values or with their channels in another order.
  Estimate with_values(Tensor values) const;
  Estimate take(Axis axis, std::span<const Index> indices) const;
  Estimate followed_by(const Estimate& other, Axis axis) const;

 private:
  Tensor values_;
  DType dtype_ = DType::f32;
  Tensor travels_;  ///< A tensor, so that it is sliced along with the values.
};

/// The planes of one head of an estimate.
class HeadBalls {
 public:
  HeadBalls(const Bounds& bounds, const Estimate& estimate, Index vector);

  bool unsure() const { return travel_.unsure; }

  template <class Real>
  PlaneBall<Real> plane(int index) const {
    const Plane& channels = bounds_.form().planes[index];
    const Pair<Real> value{values_.at(vector_, channels.first),
                           values_.at(vector_, channels.second)};
    const Real length = std::sqrt(value.first * value.first + value.second * value.second);
    const auto absolute = static_cast<Real>(noise_.absolute);
    const Real longest = (length + absolute) * static_cast<Real>(stretch_);
    return {value, length, longest, noise_.relative * longest + absolute,
            bounds_.angle_error().from_exact(index, travel_.distance, travel_.rotations)};
  }

 private:
  const Bounds& bounds_;
  const Tensor& values_;
  Index vector_;
  Travel travel_;
  Rounding noise_;
  long double stretch_;  ///< 1 / (1 - the relative noise).
};

/// Gives `y`, the target's rotation of `x`, its radius. Throws Violation if a rotated channel is
/// not finite though it had to be.
Estimate estimate_of(Session& session, const Estimate& x, Tensor y,
                     std::span<const Index> positions);

/// Rotates with the target.
Estimate rotate(Session& session, const Call& call, const Estimate& x);

/// Rotates with the oracle.
Estimate rotate_exactly(const Oracle& oracle, const Estimate& x, std::span<const Index> positions);

/// Pairs each head with another: the first of q with the last of k, and so on.
Estimate heads_reversed(const Estimate& estimate);

}  // namespace ropecheck
