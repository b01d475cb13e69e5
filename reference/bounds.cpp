#include "reference/bounds.hpp"

#include <algorithm>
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
  const double u = unit_roundoff(trig_type(precision, data));
  const double relative = 2 * precision.trig_ulps * u;
  const double absolute =
      std::max(precision.intrinsics ? kIntrinsicTrigError : 0, precision.trig_error);
  if (precision.recurrence == 0) return {relative, absolute};
  // Each step is a complex product, which errs by up to sqrt(5) u, with an inexact unit number.
  const double step = relative + std::numbers::sqrt2 * absolute + std::sqrt(5.0) * u;
  return {relative, std::expm1((precision.recurrence + 1) * std::log1p(step))};
}

/// From the kernel's angle, or the delivered table, to the factor that multiplies x. An
/// absolute error of cos and sin is left out.
Rounding factor_error(const Precision& precision, DType data, Delivery delivery) {
  DType held = delivers_cos_sin(delivery.form) ? delivery.dtype : trig_type(precision, data);
  Rounding error =
      flushing(held, precision.flush).then({trig_error(precision, data, delivery).relative});
  for (const WorkType step : {precision.table, precision.arithmetic}) {
    const DType next = resolve(step, data);
    error = error.then(cast(held, next, precision.flush));
    if (!holds(next, held)) held = next;
  }
  return error;
}

WorkTypes work_types(const Precision& precision, DType data) {
  const DType arithmetic = resolve(precision.arithmetic, data);
  const NormRounding usual = size_of(arithmetic) == 2 ? NormRounding::eager : NormRounding::wide;
  return {data, arithmetic, resolve(precision.table, data), precision.flush,
          precision.norm == NormRounding::usual ? usual : precision.norm};
}

Epilogue epilogue_of(const Steps& steps, const WorkTypes& types) {
  const double largest = largest_finite(types.arithmetic);
  Epilogue epilogue{.storing = storage(types.arithmetic, types.data, types.flush),
                    .product_limit = largest,
                    .overflow_limit = std::min(largest, largest_finite(types.data))};
  for (const auto& step : steps) step->follow(epilogue, types);
  return epilogue;
}

/// Our own rounding of a delivered cos and sin.
Rounding delivery_error(Delivery delivery) {
  if (!delivers_cos_sin(delivery.form)) return {};
  return operation_in(DType::f64, false).then(cast(DType::f64, delivery.dtype, false));
}

}  // namespace

Bounds::Bounds(Oracle oracle, const Precision& precision, DType data, Delivery delivery,
               Steps steps)
    : oracle_(std::move(oracle)),
      precision_(precision),
      dtype_(data),
      steps_(std::move(steps)),
      effect_(effect_of(steps_, form().spec, data)),
      types_(work_types(precision, data)),
      epilogue_(epilogue_of(steps_, types_)),
      delivery_(delivery),
      angle_error_(oracle_.form(), precision, data, delivery),
      gain_error_(oracle_.form(), precision, data, delivery),
      factor_(factor_error(precision, data, delivery)) {
  const bool flush = types_.flush;
  const DType arithmetic = types_.arithmetic;
  const DType table = types_.table;
  const DType first = delivers_cos_sin(delivery.form) ? delivery.dtype : trig_type(precision, data);
  const Rounding trig = trig_error(precision, data, delivery);
  if (precision.shifted && !delivers_cos_sin(delivery.form)) shift_unit_ = unit_roundoff(first);
  if (precision.wrapped || precision.angles == AngleType::exact) reduced_ = 2 * std::numbers::pi;
  for (const Plane& plane : form().planes) {
    if (precision.angles != AngleType::exact)
      fastest_ = std::max(fastest_, std::fabs(plane.frequency));
  }
  trig_relative_ = trig.relative;
  trig_absolute_ = static_cast<double>(trig.absolute) * (1 + factor_.relative);
  const Rounding input = flushing(data, flush).then(cast(data, arithmetic, flush));
  product_ = input.then(operation_in(arithmetic, flush));

  // A sum that underflows is exact, unless it is flushed.
  result_ = Rounding{unit_roundoff(arithmetic), flushing(arithmetic, flush).absolute}.then(
      epilogue_.storing);
  factor_.absolute += epilogue_.scaling_underflow;
  product_.absolute += epilogue_.scaling_underflow;
  passing_ = input.then(epilogue_.scaling).then(epilogue_.storing);
  passing_.absolute = passing_.absolute * std::max(effect_.scale, 1.0) + epilogue_.floor;
  if (oracle_.has_gain() && !delivers_cos_sin(delivery.form)) {
    // The product with the gain may underflow too, wherever it comes.
    factor_.absolute += operation_in(first, flush).absolute;
    product_.absolute += operation_in(arithmetic, flush).absolute;
  }
  terms_ = terms_for(static_cast<double>(form().gain), 0);
  least_floor_ = terms_for(0, 0).floor;
  plane_noise_ = noise_for(terms_);

  // Roundings average out, and an approximation of cos and sin need not.
  const double coarsest = std::max({unit_roundoff(data), unit_roundoff(arithmetic),
                                    unit_roundoff(table), delivery_error(delivery).relative});
  bias_limit_ = kRoundingBiasLimit * coarsest + trig.relative +
                std::numbers::sqrt2 * static_cast<double>(trig.absolute);
  const double largest_factor = 1 + terms_.relative + terms_.absolute / terms_.gain;
  product_limit_ = epilogue_.product_limit / largest_factor;
  factor_limit_ =
      std::min({largest_finite(first), largest_finite(table), largest_finite(arithmetic)}) /
      largest_factor;
  result_limit_ = std::min(largest_finite(arithmetic), largest_finite(effect_.dtype));
}

double Bounds::shift_error(double frequency, Index position) const {
  // The sum and its pi / 2 are rounded.
  const double angle =
      std::min(std::fabs(frequency), fastest_) * std::fabs(static_cast<double>(position));
  return std::min(shift_unit_ * (std::max(angle, reduced_) + std::numbers::pi), 2.0);
}

Bounds::Terms Bounds::terms_for(double gain, Index steps, double shift) const {
  const double oracle = dtype_ == DType::f64 ? kOracleError<long double> : kOracleError<double>;
  Rounding applying = Rounding{gain_error_.relative(steps)}.then({epilogue_.scaling.relative});
  // A key's gain may be the reciprocal of one that underflowed, or that overflowed and gives 0.
  const bool reciprocal = steps != 0 && !delivers_cos_sin(delivery_.form);
  if (reciprocal)
    applying = applying.then({std::min(2 * static_cast<double>(factor_.absolute) * gain, 1.0)});
  const double lost = reciprocal && gain * factor_limit_ <= 1 ? gain : 0;
  const double relative = factor_.then(applying).then(product_).relative;
  // The gain may come last, and then magnifies what underflowed before it.
  const double enlarged = std::max(effect_.scale, 1.0);
  const double magnified = std::max(gain, 1.0) * enlarged;
  const double underflow = static_cast<double>(factor_.absolute) *
                           (delivers_cos_sin(delivery_.form) ? enlarged : magnified);
  gain *= effect_.scale;
  const double absolute = ((trig_absolute_ + shift * (1 + factor_.relative)) * gain + underflow) *
                              (1 + applying.then(product_).relative) +
                          oracle * gain + lost * effect_.scale;
  const double largest_factor = magnified * (1 + relative) + absolute;
  const long double floor = 2 * product_.absolute * largest_factor * (1 + result_.relative) +
                            result_.absolute * magnified + epilogue_.floor;
  return {gain, relative, absolute, floor, static_cast<double>(floor)};
}

Rounding Bounds::noise_for(const Terms& terms) const {
  // The matrix [[own, cross], [cross, own]] has norm own + cross, and |cos| + |sin| <= sqrt 2.
  const double sqrt2 = std::numbers::sqrt2;
  const Rounding table = delivery_error(delivery_);
  return Rounding{table.relative + sqrt2 * static_cast<double>(table.absolute / terms.gain), 0}
      .then({sqrt2 * terms.relative + 2 * terms.absolute / terms.gain, 0})
      .then({result_.relative, sqrt2 * terms.floor / terms.gain});
}

GainRange Bounds::gains(Index position, Side side) const {
  const int last = form().spec.planes() - 1;
  const auto [least, most] =
      std::minmax({form().gain_at(0, position, side), form().gain_at(last, position, side)});
  return {static_cast<double>(least), static_cast<double>(most)};
}

Rounding Bounds::plane_noise(Index position, Side side) const {
  if (!form().decays() && shift_unit_ == 0) return plane_noise_;
  return noise_for(terms_for(gains(position, side).least, form().steps_from_center(position, side),
                             shift_error(fastest_, position)));
}

ErrorSources Bounds::sources(int plane, Index position) const {
  const double distance = std::fabs(static_cast<double>(position));
  const double drift = angle_error_.from_exact(plane, distance, 1);
  const double chord = std::min(drift, 2.0);
  const double share = drift > 0 ? angle_error_.from_frequency(plane, distance) / drift : 0;
  const double gain = gain_error_.relative(form().steps_from_center(position, Side::query));
  const double sqrt2 = std::numbers::sqrt2;
  ErrorSources sources{
      .frequency = chord * share,
      .angle = chord * (1 - share),
      .trig =
          sqrt2 * (trig_relative_ + gain) + 2 * (trig_absolute_ + shift_error(fastest_, position)),
      .table = sqrt2 * (factor_.relative - trig_relative_) + delivery_error(delivery_).relative,
      .output = epilogue_.storing.relative};
  const auto noise = [&](Side side) {
    const Rounding rounding = plane_noise(position, side);
    return rounding.relative + static_cast<double>(rounding.absolute);
  };
  sources.arithmetic = std::max(noise(Side::query), noise(Side::key)) - sources.trig -
                       sources.table - sources.output;
  return sources;
}

double Bounds::bias_limit(Index position) const {
  return bias_limit_ + shift_error(fastest_, position) +
         gain_error_.bias(form().steps_from_center(position, Side::query));
}

bool Bounds::can_overflow(long double magnitude, GainRange gains) const {
  if (!oracle_.has_gain() && keeps(Invariant::dtype)) return magnitude >= product_limit_;
  // If the gain comes last, the sum before it must fit too, and so must x times the scale.
  const double scale = std::max(effect_.scale, 1.0);
  const double growth = keeps(Invariant::dtype)
                            ? std::max(gains.most, std::numbers::sqrt2)
                            : std::max(gains.most, 1.0) * scale * std::numbers::sqrt2;
  return gains.most * scale >= factor_limit_ || magnitude * growth >= product_limit_;
}

bool Bounds::resolves(Index position, int axis) const {
  const double distance = std::fabs(static_cast<double>(position));
  const double noise = plane_noise_.relative + 2 * shift_error(fastest_, position);
  for (int i = 0; i < std::ssize(form().planes); ++i) {
    if (form().planes[i].axis != axis) continue;
    // A whole turn tells no positions apart.
    double step = std::fabs(form().planes[i].frequency) / form().coordinate(axis, 1);
    if (step > 1) step = std::fabs(std::remainder(step, 2 * std::numbers::pi));
    if (step > 2 * (angle_error_.from_exact(i, distance + 1, 1) + noise)) {
      return true;
    }
  }
  return std::ranges::count(form().planes, axis, &Plane::axis) == 0;
}

}  // namespace ropecheck
