#include "reference/bounds.hpp"

#include <numbers>
#include <utility>

namespace ropecheck {
namespace {

/// NVIDIA's figure for __sinf and __cosf on [-pi, pi], rounded up.
constexpr double kIntrinsicTrigError = 0x1p-21;

/// In units of u: half of what truncation gives.
constexpr double kRoundingBiasLimit = 0.35;

Rounding trig_error(const Precision& precision, DType data, Delivery delivery) {
  if (delivers_cos_sin(delivery.form)) return {};
  return {2 * precision.trig_ulps * unit_roundoff(trig_type(precision, data)),
          precision.intrinsics ? kIntrinsicTrigError : 0};
}

/// From the kernel's angle, or the delivered table, to the factor that multiplies x.
Rounding factor_error(const Precision& precision, DType data, Delivery delivery) {
  DType held = delivers_cos_sin(delivery.form) ? delivery.dtype : trig_type(precision, data);
  Rounding error = flushing(held, precision.flush).then(trig_error(precision, data, delivery));
  for (const WorkType step : {precision.table, precision.arithmetic}) {
    const DType next = resolve(step, data);
    error = error.then(conversion(held, next, precision.flush));
    if (!holds(next, held)) held = next;
  }
  return error;
}

/// Our own rounding of a delivered cos and sin.
Rounding delivery_error(Delivery delivery) {
  if (!delivers_cos_sin(delivery.form)) return {};
  return operation_in(DType::f64, false).then(conversion(DType::f64, delivery.dtype, false));
}

}  // namespace

Bounds::Bounds(Oracle oracle, const Precision& precision, DType data, Delivery delivery)
    : oracle_(std::move(oracle)),
      dtype_(data),
      delivery_(delivery),
      angle_error_(oracle_.form(), precision, data, delivery) {
  const bool flush = precision.flush;
  const DType arithmetic = resolve(precision.arithmetic, data);
  const Rounding factor = factor_error(precision, data, delivery);
  const Rounding input = flushing(data, flush).then(conversion(data, arithmetic, flush));
  const Rounding product = input.then(operation_in(arithmetic, flush));
  // A sum that underflows is exact, unless it is flushed.
  const Rounding result = Rounding{unit_roundoff(arithmetic), flushing(arithmetic, flush).absolute}
                              .then(conversion(arithmetic, data, flush))
                              .then(flushing(data, flush));

  const double oracle_error = data == DType::f64 ? kOracleError<long double> : kOracleError<double>;
  product_relative_ = factor.then(product).relative;
  product_absolute_ = static_cast<double>(factor.absolute) * (1 + product.relative) + oracle_error;
  result_relative_ = result.relative;
  const double largest_factor = 1 + product_relative_ + product_absolute_;
  floor_ = 2 * product.absolute * largest_factor * (1 + result.relative) + result.absolute;

  // The matrix [[own, cross], [cross, own]] has norm own + cross, and |cos| + |sin| <= sqrt 2.
  const double sqrt2 = std::numbers::sqrt2;
  const Rounding table = delivery_error(delivery);
  plane_noise_ = Rounding{table.relative + sqrt2 * static_cast<double>(table.absolute), 0}
                     .then({sqrt2 * product_relative_ + 2 * product_absolute_, 0})
                     .then({result.relative, sqrt2 * floor_});

  // Roundings average out, and an approximation of cos and sin need not.
  const Rounding trig = trig_error(precision, data, delivery);
  const double coarsest = std::max({unit_roundoff(data), unit_roundoff(arithmetic),
                                    unit_roundoff(resolve(precision.table, data)), table.relative});
  bias_limit_ =
      kRoundingBiasLimit * coarsest + trig.relative + sqrt2 * static_cast<double>(trig.absolute);
  input_limit_ = largest_finite(arithmetic) / largest_factor;
  result_limit_ = std::min(largest_finite(arithmetic), largest_finite(data));
}

Rounding Bounds::plane_noise(int rotations) const {
  Rounding noise;
  for (int i = 0; i < rotations; ++i) noise = noise.then(plane_noise_);
  return noise;
}

bool Bounds::resolves(Index position) const {
  const double distance = std::fabs(static_cast<double>(position));
  for (int i = 0; i < std::ssize(form().planes); ++i) {
    const double step = std::fabs(form().planes[i].frequency);
    if (step > 2 * (angle_error_.from_exact(i, distance + 1, 1) + plane_noise_.relative)) {
      return true;
    }
  }
  return false;
}

}  // namespace ropecheck
