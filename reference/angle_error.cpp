#include "reference/angle_error.hpp"

#include "reference/rounding.hpp"

namespace ropecheck {
namespace {

// Errors below are relative and count in units of u. One ULP of a library function is up to 2u.

/// A rounding in the exponent of base^e is multiplied by `log` = |ln frequency|. A quotient there
/// counts as two, since compilers and frameworks turn it into a product with a reciprocal.
double recipe_error(Recipe recipe, int plane, double log) {
  switch (recipe) {
    case Recipe::pow:  // The exponent, a 1-ULP pow, the reciprocal.
      return 2 * log + 2 + 1;
    case Recipe::exp:  // A 1-ULP log, its quotient and product; a 1-ULP exp.
      return (2 + 2 + 1) * log + 2;
    case Recipe::product:  // The exponent; per plane, the ratio's 1-ULP pow and a product.
      return 2 * log + (2 + 1) * plane;
    case Recipe::given:  // Rounding the frequency, and perhaps its reciprocal.
      return 2;
    case Recipe::any:  // Each term at its largest above, with a 4-ULP pow and two roundings.
      break;
  }
  return 5 * log + 3 * plane + 8 + 2;
}

double frequency_error(const NormalForm& form, int plane, const Precision& precision, DType type) {
  if (precision.recipe == Recipe::given) return recipe_error(Recipe::given, plane, 0);
  const double log = std::fabs(std::log(form.planes[plane].frequency));
  double error = recipe_error(precision.recipe, plane, log);
  // __powf is exp2(y * log2(x)): a 2-ULP log2 and a product, or near x = 1 an absolute 2^-22 in
  // log2, which a ratio's power multiplies by the plane; then a 2-ULP exp2.
  if (precision.intrinsics) error += (4 + 1) * log + 3 * plane + 4;
  // Rounding the base moves base^e by |e| roundings.
  if (round_to(type, form.spec.base) != form.spec.base) {
    error += static_cast<double>(plane) / form.spec.planes();
  }
  return error;
}

/// The relative error of `count` roundings, to all orders. The 8 covers the second order of
/// roundings that act inside an exponent.
double compounded(double count, double u) { return count * u / (1 - (count + 8) * u); }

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

  Precision charged = precision;
  if (delivery.form == AngleForm::frequencies) charged.recipe = Recipe::given;
  // Hardware sine first multiplies by a rounded 1 / 2 pi, and may truncate the product.
  const double reduction = precision.intrinsics ? 1 + 2 : 0;
  // A reduced angle is below 8, where half an ULP is at most 4u.
  if (exact) constant_ = (4 + 8 * reduction) * u;

  for (int i = 0; i < std::ssize(slopes_); ++i) {
    const double frequency = std::fabs(form.planes[i].frequency);
    Slopes& slopes = slopes_[i];
    if (tabled) {
      // Two roundings of f64 cover the long double product and its conversion.
      slopes.delivery = frequency * (conversion(DType::f64, delivery.dtype, false).relative +
                                     2 * unit_roundoff(DType::f64));
      const double count = reduction + (holds(type, delivery.dtype) ? 0 : 1);
      if (!exact) slopes.near = slopes.far = (frequency + slopes.delivery) * compounded(count, u);
    } else if (!exact) {
      const double count = frequency_error(form, i, charged, type) + 1 + reduction;  // 1: product.
      slopes.near = frequency * compounded(count, u);
      slopes.far = frequency * compounded(count + 1, u);  // The position is rounded too.
    }
  }
}

}  // namespace ropecheck
