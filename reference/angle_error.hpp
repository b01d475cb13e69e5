// How far a kernel's angle may be from position * frequency. Derived in docs/error-model.md.
#pragma once

#include <cmath>
#include <vector>

#include "reference/delivery.hpp"
#include "reference/normal_form.hpp"
#include "reference/precision.hpp"

namespace ropecheck {

/// The type in which a kernel holds its angle and evaluates cos and sin.
DType trig_type(const Precision& precision, DType data);

/// The type in which a kernel is handed real coordinates, or works them out.
inline DType coordinate_type(const Precision& precision) {
  return precision.angles == AngleType::f32 ? DType::f32 : DType::f64;
}

class AngleError {
 public:
  AngleError(const NormalForm& form, const Precision& precision, DType data, Delivery delivery);

  /// In radians, against the angle as delivered, for a token `distance` from position 0.
  double as_delivered(int plane, double distance) const {
    return distance * slope(plane, distance) + constant_ + slopes_[plane].offset;
  }

  /// Without a spacing, as_delivered is distance * slope + constant().
  double slope(int plane, double distance) const {
    return is_far(distance) ? slopes_[plane].far : slopes_[plane].near;
  }
  bool is_far(double distance) const { return distance > exact_positions_; }
  double constant() const { return constant_; }

  /// Against the exact angle, after `rotations` rotations whose |positions| add up to `distance`.
  double from_exact(int plane, double distance, int rotations) const {
    return distance * (slope(plane, distance) + slopes_[plane].delivery) +
           rotations * (constant_ + slopes_[plane].offset);
  }

  /// The part of the error that the frequency alone causes.
  double from_frequency(int plane, double distance) const {
    return distance * slopes_[plane].frequency;
  }

  /// Whether rounding can change some plane's frequency outright, so that it is hardly checked.
  bool is_ambiguous() const { return is_ambiguous_; }

 private:
  /// Radians of error per position.
  struct Slopes {
    double near;       ///< While the angle type holds the position exactly.
    double far;        ///< Where the position is rounded too.
    double delivery;   ///< Our own rounding of an angle table.
    double frequency;  ///< The part of `near` and `far` that comes before the product.
    double offset;     ///< In radians, at every position: what a coordinate's own error adds.
  };

  void add_coordinate_error(const NormalForm& form, const Precision& precision);

  std::vector<Slopes> slopes_;
  double exact_positions_ = 0;
  double constant_ = 0;
  bool is_ambiguous_ = false;
};

}  // namespace ropecheck
