#include "reference/angle_error.hpp"

#include <algorithm>
#include <numbers>
#include "reference/ball.hpp"
#include "reference/rounding.hpp"
#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

namespace {

/// A radius that allows every angle from position 1 on. An infinite one would make NaN at 0.
constexpr long double kAnyFrequency = 8;
/// In units of u: adding pi, one turn too many, a negative remainder, and taking pi off again.
constexpr double kWrapError = (1 + 2 + 2 + 1) * std::numbers::pi;

/// A relative radius that no chain of roundings reaches unless it meets a jump or a cancellation.
constexpr double kAmbiguous = 0x1p-8;

/// A kernel that works out a grid's coordinates errs by so many roundings of the grid's extent, and
/// then by so many of the coordinate, as it scales that.
constexpr double kRoundingsOfAnExtent = 6;
constexpr double kRoundingsOfAScale = 3;

}  // namespace

DType trig_type(const Precision& precision, DType data) {
  if (precision.angles == AngleType::exact) return resolve(WorkType::wide, data);
  return precision.angles == AngleType::f64 ? DType::f64 : DType::f32;
}

AngleError::AngleError(const NormalForm& form, const Precision& precision, DType data,
                       Delivery delivery)
    : slopes_(form.planes.size()) {
  if (delivers_cos_sin(delivery.form)) return;
  const DType type = trig_type(precision, data);
  const double u = unit_roundoff(type);
  const bool exact = precision.angles == AngleType::exact;
  const bool tabled = delivery.form == AngleForm::angle_table;
  exact_positions_ = 1 / u;

  const BallNumbers number(precision, type);
  const bool given = delivery.form == AngleForm::frequencies || precision.recipe == Recipe::given;
  std::vector<Ball> frequencies;
  if (!given && !exact && !tabled)
    frequencies = evaluate(number, form.spec, form.length).frequencies;
  // Hardware sine first multiplies by a rounded 1 / 2 pi, and may truncate the product.
  // A wrap takes a rounded 2 pi, and one sum or product at the size of the angle.
  const double reduction = (precision.intrinsics ? 1 + 2 : 0) + (precision.wrapped ? 2 : 0);
  // A reduced angle is below 8, where half an ULP is at most 4u.
  if (exact) constant_ = (4 + 8 * reduction) * u;
  if (precision.wrapped) constant_ += kWrapError * u;

  for (int i = 0; i < std::ssize(slopes_); ++i) {
    const double frequency = std::fabs(form.planes[i].frequency);
    Slopes& slopes = slopes_[i];
    if (tabled) {
      // Two roundings of f64 cover the long double product and its conversion.
      slopes.delivery = frequency * (cast(DType::f64, delivery.dtype, false).relative +
                                     2 * unit_roundoff(DType::f64));
      const double count = reduction + (holds(type, delivery.dtype) ? 0 : 1);
      if (!exact)
        slopes.near = slopes.far = (frequency + slopes.delivery) * number.compounded(count);
    } else if (!exact) {
      const double step = spacing_on(form.spacing, form.planes[i].axis).step;
      const Ball ball = given ? number.given(frequency / step) : frequencies[i];
      const auto radius = static_cast<double>(std::fmin(ball.radius * step, kAnyFrequency));
      is_ambiguous_ |= radius > kAmbiguous * frequency;
      slopes.frequency = radius;
      // The product with the position is one more rounding, unless it only moves the point.
      const double count = (is_a_power_of_two(ball) ? 0 : 1) + reduction;
      slopes.near = radius + (frequency + radius) * number.compounded(count);
      // The position is rounded too.
      slopes.far = radius + (frequency + radius) * number.compounded(count + 1);
    }
  }
  if (!form.spacing.empty()) add_coordinate_error(form, precision);
  // A recurrence may start that many positions farther out, and come back by as many.
  constant_ += 2 * precision.recurrence * std::ranges::max(slopes_, {}, &Slopes::far).far;
}

void AngleError::add_coordinate_error(const NormalForm& form, const Precision& precision) {
  const double u = unit_roundoff(coordinate_type(precision));
  for (std::size_t i = 0; i < slopes_.size(); ++i) {
    const auto [step, extent] = form.spacing.at(form.planes[i].axis);
    Slopes& slopes = slopes_[i];
    const double fastest = std::fabs(form.planes[i].frequency) + slopes.far;
    // `far` has the rounding of the coordinate already, unless the angle is exact.
    if (step != std::ldexp(1, std::ilogb(step)) || extent != 0) {
      const double count =
          (precision.angles == AngleType::exact ? 1 : 0) + (extent != 0 ? kRoundingsOfAScale : 0);
      slopes.near = slopes.far += fastest * std::expm1(count * u);
    }
    const double in_positions =
        kRoundingsOfAnExtent * u * extent / step + (step < kFinestExactStep ? 0.5 : 0);
    slopes.offset = in_positions * (std::fabs(form.planes[i].frequency) + slopes.far);
  }
}

}  // namespace ropecheck
