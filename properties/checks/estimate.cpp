#include "properties/checks/estimate.hpp"

#include <fmt/core.h>

#include <numbers>

namespace ropecheck {
namespace {

/// Below anything that f32 data or their products can reach, and not a slow subnormal double.
constexpr double kNegligible = 0x1p-500;

/// Without their signs, floating-point numbers are ordered as their bits are, with NaN last.
template <class Bits>
double largest_by_bits(const Tensor& x, Index vector, Index channels) {
  Bits largest = 0;
  for (const std::byte* element = x.data(vector); channels-- > 0; element += sizeof(Bits)) {
    largest = std::max<Bits>(largest, load_as<Bits>(element) & std::numeric_limits<Bits>::max());
  }
  std::array<std::byte, sizeof(double)> element{};
  store_as(element.data(), largest);
  return load(x.dtype(), element.data());
}

/// Infinite if the channels hold a NaN or Inf.
double largest_magnitude(const Tensor& x, Index vector, Index channels) {
  auto* largest_of = largest_by_bits<std::int16_t>;
  if (x.dtype() == DType::f32) largest_of = largest_by_bits<std::int32_t>;
  if (x.dtype() == DType::f64) largest_of = largest_by_bits<std::int64_t>;
  const double largest = largest_of(x, vector, channels);
  return std::isnan(largest) ? std::numeric_limits<double>::infinity() : largest;
}

bool may_not_be_finite(const Bounds& bounds, const Tensor& x, Index vector) {
  const long double largest = largest_magnitude(x, vector, x.shape().channels);
  const long double longest = largest * std::numbers::sqrt2 * (1 + bounds.plane_noise(1).relative);
  return bounds.input_can_overflow(largest) || longest > bounds.result_limit();
}

void expect_finite(const Tensor& y, Index vector, Index channels, Index position) {
  if (std::isfinite(largest_magnitude(y, vector, channels))) return;
  for (Index channel = 0; channel < channels; ++channel) {
    if (std::isfinite(y.at(vector, channel))) continue;
    throw Violation{{FailureKind::nonfinite, "finite inputs give finite results",
                     fmt::format("y{} = {} at position {}", index_text(y.shape(), vector, channel),
                                 y.at(vector, channel), position)}};
  }
}

}  // namespace

Estimate::Estimate(Tensor values, DType dtype)
    : values_(std::move(values)),
      dtype_(dtype),
      travels_(DType::f64, {shape().batch, shape().tokens, shape().heads, 3}) {
  for (Index vector = 0; vector < shape().vectors(); ++vector) {
    set_travel(vector,
               {.unsure = std::isinf(largest_magnitude(values_, vector, shape().channels))});
  }
}

Travel Estimate::travel(Index vector) const {
  return {travels_.at(vector, 0), static_cast<int>(travels_.at(vector, 1)),
          travels_.at(vector, 2) != 0};
}

void Estimate::set_travel(Index vector, Travel travel) {
  travels_.set(vector, 0, travel.distance);
  travels_.set(vector, 1, travel.rotations);
  travels_.set(vector, 2, travel.unsure ? 1 : 0);
}

Estimate Estimate::with_values(Tensor values) const {
  Estimate result;
  result.values_ = std::move(values);
  result.dtype_ = dtype_;
  result.travels_ = travels_;
  return result;
}

Estimate Estimate::take(Axis axis, std::span<const Index> indices) const {
  Estimate result = with_values(ropecheck::take(values_, axis, indices));
  if (axis != Axis::channels) result.travels_ = ropecheck::take(travels_, axis, indices);
  return result;
}

Estimate Estimate::followed_by(const Estimate& other, Axis axis) const {
  Estimate result = with_values(concatenate(values_, other.values_, axis));
  result.travels_ = concatenate(travels_, other.travels_, axis);
  return result;
}

HeadBalls::HeadBalls(const Bounds& bounds, const Estimate& estimate, Index vector)
    : bounds_(bounds),
      values_(estimate.values()),
      vector_(vector),
      travel_(estimate.travel(vector)),
      // Values that the target has not touched may be the oracle's, rounded to f64.
      noise_(travel_.rotations > 0
                 ? bounds.plane_noise(travel_.rotations)
                 : Rounding{unit_roundoff(DType::f64) + 2 * kOracleError<long double>,
                            estimate.dtype() == DType::f64 ? smallest_subnormal(DType::f64)
                                                           : kNegligible}),
      stretch_(1 / std::max(1.0L - noise_.relative, 0x1p-20L)) {}

Estimate estimate_of(Session& session, const Estimate& x, Tensor y,
                     std::span<const Index> positions) {
  const Bounds& bounds = session.bounds(x.dtype());
  const Shape shape = x.shape();
  Estimate result = x.with_values(std::move(y));
  for (Index vector = 0; vector < shape.vectors(); ++vector) {
    const Index position = positions[vector / shape.heads];
    Travel travel = x.travel(vector);
    travel.distance += std::fabs(static_cast<double>(position));
    ++travel.rotations;
    travel.unsure = travel.unsure || may_not_be_finite(bounds, x.values(), vector);
    result.set_travel(vector, travel);
    if (!travel.unsure) expect_finite(result.values(), vector, session.spec().rotary_dim, position);
  }
  return result;
}

Estimate rotate(Session& session, const Call& call, const Estimate& x) {
  return estimate_of(session, x, session.run(call, x.values()).rotated(), call.positions);
}

Estimate rotate_exactly(const Oracle& oracle, const Estimate& x, std::span<const Index> positions) {
  return {oracle.rotate(x.values(), positions), x.dtype()};
}

Estimate heads_reversed(const Estimate& estimate) {
  std::vector<Index> heads = index_range(0, estimate.shape().heads);
  std::ranges::reverse(heads);
  return estimate.take(Axis::heads, heads);
}

}  // namespace ropecheck
