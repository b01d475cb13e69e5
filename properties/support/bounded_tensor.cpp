#include "properties/support/bounded_tensor.hpp"

#include <fmt/core.h>

#include <numbers>

#include "properties/support/expect.hpp"
#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

/// Noise beyond this share of a plane says nothing of its true length.
constexpr double kMostNoise = 0.5;

/// Without their signs, floating-point numbers are ordered as their bits are, with NaN last.
template <class Bits>
[[gnu::always_inline]] inline double largest_by_bits(const Tensor& x, Index vector,
                                                     Channels channels) {
  Bits largest = 0;
  const std::byte* end = x.data(vector, channels.end);
  for (const std::byte* element = x.data(vector, channels.begin); element != end;
       element += sizeof(Bits)) {
    largest = std::max<Bits>(largest, load_as<Bits>(element) & std::numeric_limits<Bits>::max());
  }
  std::array<std::byte, sizeof(double)> element{};
  store_as(element.data(), largest);
  return load(x.dtype(), element.data());
}

}  // namespace

/// Infinite if the channels hold a NaN or Inf.
ROPECHECK_CLONES double largest_magnitude(const Tensor& x, Index vector, Channels channels) {
  double largest = 0;
  if (x.dtype() == DType::f64) {
    largest = largest_by_bits<std::int64_t>(x, vector, channels);
  } else if (x.dtype() == DType::f32) {
    largest = largest_by_bits<std::int32_t>(x, vector, channels);
  } else {
    largest = largest_by_bits<std::int16_t>(x, vector, channels);
  }
  return std::isnan(largest) ? std::numeric_limits<double>::infinity() : largest;
}

namespace {

Channels all_channels(const Tensor& x) { return {0, static_cast<int>(x.shape().channels)}; }

/// One rotation of one side of a token.
struct OneRotation {
  OneRotation(const Bounds& bounds, Index position, Side side)
      : steps(bounds.form().steps_from_center(position, side)),
        gains(bounds.gains(position, side)),
        noise(bounds.plane_noise(position, side)) {}

  bool may_not_be_finite(const Bounds& bounds, long double largest) const {
    const long double longest = largest * std::numbers::sqrt2 * gains.most;
    return bounds.can_overflow(largest, gains) || longest > bounds.result_limit();
  }

  void extend(RotationHistory& history, const NormalForm& form) const {
    ++history.rotations;
    history.steps += steps;
    history.gain *= form.gain;
    history.noise = history.noise.then({noise.relative, noise.absolute / history.least_gain});
    history.least_gain *= gains.least;
  }

  Index steps;
  GainRange gains;
  Rounding noise;
};

void expect_finite(const Tensor& y, Index vector, Channels channels, Index position) {
  if (std::isfinite(largest_magnitude(y, vector, channels))) return;
  for (Index channel = channels.begin; channel < channels.end; ++channel) {
    if (std::isfinite(y.at(vector, channel))) continue;
    throw Violation{{FailureKind::nonfinite, "finite inputs give finite results",
                     fmt::format("y{} = {} at position {}", index_text(y.shape(), vector, channel),
                                 y.at(vector, channel), position)}};
  }
}

}  // namespace

BoundedTensor::BoundedTensor(Tensor values, DType dtype)
    : values_(std::move(values)),
      dtype_(dtype),
      histories_(DType::f64, {shape().batch, shape().tokens, shape().heads,
                              sizeof(RotationHistory) / sizeof(double)}) {
  for (Index vector = 0; vector < shape().vectors(); ++vector) {
    const bool finite = std::isfinite(largest_magnitude(values_, vector, all_channels(values_)));
    set_history(vector, {.exclusion = finite ? Exclusion::none : Exclusion::range});
  }
}

bool BoundedTensor::is_related() const {
  for (Index vector = 0; vector < shape().vectors(); ++vector) {
    if (history(vector).exclusion == Exclusion::unrelated) return false;
  }
  return true;
}

BoundedTensor BoundedTensor::with(Tensor values, Tensor histories) const {
  BoundedTensor result;
  result.values_ = std::move(values);
  result.dtype_ = dtype_;
  result.histories_ = std::move(histories);
  return result;
}

BoundedTensor BoundedTensor::take(Dimension dimension, std::span<const Index> indices) const {
  return with(ropecheck::take(values_, dimension, indices),
              dimension == Dimension::channels ? histories_
                                               : ropecheck::take(histories_, dimension, indices));
}

BoundedTensor BoundedTensor::followed_by(const BoundedTensor& other, Dimension dimension) const {
  return with(concatenate(values_, other.values_, dimension),
              concatenate(histories_, other.histories_, dimension));
}

BoundedTensor bounded_result(Session& session, const BoundedTensor& x, Tensor y,
                             const JudgedCall& asked) {
  const Bounds& bounds = session.bounds(x.dtype());
  const Shape shape = x.shape();
  BoundedTensor result = x.with_values(std::move(y));
  for (Index token = 0; token < shape.all_tokens(); ++token) {
    // Noise may grow with the position, so the farthest axis decides.
    Index position = 0;
    for (Index i = token; i < std::ssize(asked.positions); i += shape.all_tokens()) {
      if (std::abs(asked.positions[i]) > std::abs(position)) position = asked.positions[i];
    }
    const OneRotation of_queries(bounds, position, Side::query);
    const std::array steps{
        of_queries, bounds.form().decays() ? OneRotation(bounds, position, Side::key) : of_queries};
    for (Index head = 0; head < shape.heads; ++head) {
      const Index vector = token * shape.heads + head;
      const OneRotation& step = steps[head < shape.heads - asked.key_heads ? 0 : 1];
      RotationHistory history = x.history(vector);
      step.extend(history, bounds.form());
      for (int axis = 0; axis < session.spec().axis_count(); ++axis) {
        history.distances.at(axis) +=
            std::fabs(static_cast<double>(asked.positions[axis * shape.all_tokens() + token]));
      }
      if (history.exclusion == Exclusion::none) {
        const long double largest = largest_magnitude(x.values(), vector, all_channels(x.values()));
        if (step.may_not_be_finite(bounds, largest * (1 + history.noise.relative)) ||
            history.noise.relative > kMostNoise) {
          history.exclusion = Exclusion::range;
        } else {
          expect_finite(result.values(), vector, session.spec().rotated(), position);
        }
      }
      result.set_history(vector, history);
    }
  }
  return result;
}

BoundedTensor rotate(Session& session, const Call& call, const BoundedTensor& x) {
  const Output output = session.run(call, x.values());
  if (output.length == session.length())
    return bounded_result(session, x, output.rotated(), judged_call(call));

  BoundedTensor result = x.with_values(output.rotated());
  const Index followed = session.length();
  const Index compared = session.coverage().compared;
  session.follow(output.length);
  expect_exact(session, call, x.values(), result.values(),
               "each call has the rotation of its own length");
  session.follow(followed);
  session.coverage().compared = compared;  // That was not the property's own comparison.
  ++session.coverage().unrelated_calls;
  for (Index vector = 0; vector < x.shape().vectors(); ++vector)
    result.set_history(vector, {.exclusion = Exclusion::unrelated});
  return result;
}

BoundedTensor rotate_exactly(const Oracle& oracle, const BoundedTensor& x,
                             std::span<const Index> positions) {
  return {oracle.rotate(x.values(), positions, Oracle::Gain::left_out), x.dtype()};
}

BoundedTensor heads_reversed(const BoundedTensor& tensor) {
  std::vector<Index> heads = index_range(0, tensor.shape().heads);
  std::ranges::reverse(heads);
  return tensor.take(Dimension::heads, heads);
}

}  // namespace ropecheck
