// How far a kernel's gain may be from the spec's. Derived in docs/error-model.md.
#pragma once

#include <cmath>

#include "reference/delivery.hpp"
#include "reference/normal_form.hpp"
#include "reference/precision.hpp"

namespace ropecheck {

class GainError {
 public:
  GainError(const NormalForm& form, const Precision& precision, DType data, Delivery delivery);

  /// Relative, in the gain itself, for any plane that is `steps` from the center.
  double bias(Index steps) const {
    if (steps == 0) return constant_;
    const double in_exponent = std::expm1(slope_ * std::fabs(static_cast<double>(steps)));
    return constant_ + in_exponent * (1 + constant_);
  }

  /// With the roundings that applying it may take.
  double relative(Index steps) const { return bias(steps) * (1 + applying_) + applying_; }

  /// Signed and relative: how a constant gain changes if it is first rounded to the data's type.
  double narrowing() const { return narrowing_; }

 private:
  double constant_ = 0;
  double slope_ = 0;
  double applying_ = 0;
  double narrowing_ = 0;
};

}  // namespace ropecheck
