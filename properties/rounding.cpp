// mean(|y| / (gain |x|)) - 1 is near 0 for 16-bit outputs. Truncation stays inside a per-element
// bound, but it shortens every plane. docs/error-model.md derives the limit.
#include <fmt/core.h>

#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"
#include "reference/enclosure.hpp"

namespace ropecheck {
namespace {

constexpr Index kFewestAngles = 4096;
/// Two angles are distinct if they differ in this many leading bits of the phase.
constexpr unsigned kAngleBits = 16;
/// In units of the output's u: what truncation gives, and how near to that a limit may come.
constexpr double kTruncation = -0.72;
constexpr double kLeastMargin = 0.12;

Objection why_not_rounding(const Declaration& declaration) {
  if (declaration.grid_coordinates > GridCoordinates::centred || declaration.grid_scale != 1)
    return "a grid of fractions has too few distinct angles";
  const auto narrow = [](DType dtype) { return size_of(dtype) == 2; };
  if (std::ranges::any_of(declaration.dtypes, narrow)) return std::nullopt;
  return "no 16-bit dtype is declared";
}

struct Sample {
  double growth = 0;
  Index angles = 0;
  double limit = 0;  ///< The sum of the limits, since a gain that decays has one for each position.
};

/// One plane for each distinct angle, because the heads at one angle share their table's error.
Sample sample_growth(const Bounds& bounds, const Call& call, const Tensor& x, const Tensor& y) {
  std::vector<bool> seen(std::size_t{1} << kAngleBits);
  Sample sample;
  for (Index token = 0; token < x.shape().all_tokens(); ++token) {
    const Index head = token % x.shape().heads;
    const Index vector = token * x.shape().heads + head;
    for (int i = 0; i < bounds.form().spec.planes(); ++i) {
      const Plane& plane = bounds.form().planes[i];
      const Index position = position_of(call.positions, x.shape().all_tokens(), plane, token);
      const auto length = [&](const Tensor& t) {
        return std::hypot(t.at(vector, plane.first), t.at(vector, plane.second));
      };
      const auto angle = static_cast<std::size_t>(phase_at(plane, position) >> (128 - kAngleBits));
      if (std::fabs(static_cast<double>(position) * plane.frequency) <= 1 || seen[angle] ||
          bounds.angle_error().from_exact(i, std::fabs(static_cast<double>(position)), 1) > 0.5)
        continue;
      const auto gain = static_cast<double>(
          bounds.form().gain_at(i, position, head < call.q_heads ? Side::query : Side::key));
      // Short planes and small gains are left out, as underflow or flushing could bias them.
      if (length(x) < 0.25 || gain < 0.25 || gain > 16 || !std::isfinite(length(y))) continue;
      seen[angle] = true;
      sample.growth += length(y) / (gain * length(x)) - 1;
      sample.limit += bounds.bias_limit(position);
      ++sample.angles;
    }
  }
  return sample;
}

bool is_a_fair_sample(const Call& call) {
  return size_of(call.dtype) == 2 && call.data.pattern == Pattern::gaussian &&
         call.storage.broadcast.empty();
}

/// `y` should be as long as `x` times the gain.
void expect_no_bias(Session& session, const Call& call, const Tensor& x, const Tensor& y) {
  const double unit = unit_roundoff(call.dtype);
  const Sample sample = sample_growth(session.bounds(call.dtype), call, x, y);
  if (sample.angles < kFewestAngles) return;

  const double limit = sample.limit / static_cast<double>(sample.angles) / unit;
  // A gain that was rounded to the data's type moves the mean by a known amount.
  const double offset = session.bounds(call.dtype).gain_error().narrowing() / unit;
  const auto distance = [&](double mean) {
    return std::min(std::fabs(mean), std::fabs(mean - offset));
  };
  if (distance(kTruncation) >= limit + kLeastMargin)
    session.coverage().compared += 2 * sample.angles;
  const double bias = sample.growth / static_cast<double>(sample.angles) / unit;
  const double ratio = distance(bias) / limit;
  session.coverage().worst_ratio = std::max(session.coverage().worst_ratio, ratio);
  if (ratio <= 1) return;
  throw Violation{
      {FailureKind::value, "16-bit outputs keep their length on average",
       fmt::format("over {} angles, planes change length by {:+.2f} u on average, allowed "
                   "±{:.2f}; rounding to nearest gives 0 and truncation -0.72",
                   sample.angles, bias, limit),
       ratio}};
}

void check_rounding(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  if (!is_a_fair_sample(call)) return;
  const BoundedTensor x(make_input(c.spec, call));
  expect_no_bias(session, call, x.values(), rotate(session, call, x).values());
}

/// Also finds a norm whose factor is off by less than a rounding, as with a mean over D - 1.
void check_rounding_after_a_norm(Session& session, const Case& c) {
  Call call = c.calls.front();
  // Weights would bias the mean, since each is rounded in the same way for every token.
  call.norm = {call.norm.eps};
  if (!is_a_fair_sample(call)) return;
  const Tensor x = make_input(c.spec, call);
  const Output output = session.run(call, x);
  const Tensor q = take(x, Dimension::heads, index_range(0, call.q_heads));
  const Bounds bounds =
      session.bounds_after(steps_of(session.declaration(), call, Side::query), call.dtype);
  const BoundedValues exact = results_for(bounds, q, {call.positions});
  Tensor ungained(DType::f64, q.shape());
  for (Index vector = 0; vector < q.shape().vectors(); ++vector) {
    for (int i = 0; i < c.spec.planes(); ++i) {
      const Plane& plane = bounds.form().planes[i];
      const Index position =
          position_of(call.positions, q.shape().all_tokens(), plane, vector / call.q_heads);
      for (const int channel : {plane.first, plane.second})
        ungained.set(vector, channel,
                     static_cast<double>(exact.exact[vector * c.spec.head_dim + channel] /
                                         bounds.form().gain_at(i, position, Side::query)));
    }
  }
  expect_no_bias(session, call, ungained, output.q);
}

}  // namespace

extern const Property kRounding{
    .name = "rounding",
    .statement = "16-bit outputs do not shrink or grow on average",
    .needs = kNeedsOfARelation | Invariants{Invariant::whole_positions},
    .uses = std::nullopt,
    .cases = 32,
    .profile = {.gaussian_sample = true},
    .inapplicable = why_not_rounding,
    .check = check_rounding,
    .restated = {check_rounding_after_a_norm,
                 {Invariant::direction, Invariant::dtype, Invariant::every_result,
                  Invariant::whole_positions}},
};

}  // namespace ropecheck
