#include "reference/enclosure.hpp"

#include "reference/steps/conversion.hpp"

namespace ropecheck {
namespace {

void pass_through(const Bounds& bounds, BoundedValues& values, Index element) {
  const auto [exact, bound] =
      bounds.passed_through<long double>(values.exact[element], values.radius[element]);
  values.exact[element] = static_cast<double>(exact);
  values.radius[element] = static_cast<double>(bound);
}

template <class Real>
class HeadRotator {
 public:
  HeadRotator(const Bounds& bounds, BoundedValues& values, const JudgedCall& asked,
              TableShift shift)
      : bounds_(bounds),
        values_(values),
        asked_(asked),
        shift_(shift),
        rotors_(bounds.form().planes.size()),
        second_rotors_(shift.by_half != 0 ? rotors_.size() : 0) {}

  void run() {
    const Shape shape = values_.shape;
    const Index queries = shape.heads - asked_.key_heads;
    for (Index vector = 0; vector < shape.vectors(); ++vector) {
      const Index head = vector % shape.heads;
      if (head == 0 || shift_.by_head != 0 || (head == queries && bounds_.form().decays()))
        aim(vector / shape.heads, head, head < queries ? Side::query : Side::key);
      is_in_range(vector) ? rotate(vector)
                          : values_.give_up(vector * shape.channels, shape.channels);
    }
  }

 private:
  void aim(Index token, Index head, Side side) {
    Index farthest = 0;
    for (int i = 0; i < std::ssize(rotors_); ++i) {
      const Index position = position_of(asked_.positions, values_.shape.all_tokens(),
                                         bounds_.form().planes[i], token);
      rotors_[i] = bounds_.rotor<Real>(i, position + shift_.of(head, false), side);
      if (!second_rotors_.empty())
        second_rotors_[i] = bounds_.rotor<Real>(i, position + shift_.of(head, true), side);
      if (std::abs(position) > std::abs(farthest)) farthest = position;
    }
    gains_ = bounds_.gains(farthest, side);
    noise_ = bounds_.plane_noise(farthest, side);
  }

  bool is_in_range(Index vector) const {
    double largest = 0;
    for (Index i = vector * values_.shape.channels; i < (vector + 1) * values_.shape.channels;
         ++i) {
      const double size = std::fabs(values_.exact[i]) + values_.radius[i];
      if (!std::isfinite(size)) return false;
      largest = std::max(largest, size);
    }
    return !bounds_.can_overflow(2.0L * largest * (1 + values_.common[vector]), gains_);
  }

  void rotate(Index vector) {
    const Index first = vector * values_.shape.channels;
    double* exact = &values_.exact[first];
    double* radius = &values_.radius[first];
    long double squares = 0;
    for (std::size_t i = 0; i < rotors_.size(); ++i) {
      const Plane& plane = bounds_.form().planes[i];
      const auto enclosed = [&](const Rotor<Real>& rotor) {
        return enclose<Real>(rotor, {exact[plane.first], exact[plane.second]},
                             {radius[plane.first], radius[plane.second]});
      };
      const Enclosure<Real> y0 = enclosed(rotors_[i]);
      const Enclosure<Real> y1 = second_rotors_.empty() ? y0 : enclosed(second_rotors_[i]);
      for (const auto& [channel, value, error] :
           {std::tuple{plane.first, y0.exact.first, y0.bound.first},
            std::tuple{plane.second, y1.exact.second, y1.bound.second}}) {
        exact[channel] = static_cast<double>(value);
        radius[channel] = static_cast<double>(error + std::fabs(value - exact[channel]));
        squares += static_cast<long double>(value) * value;
      }
    }
    long double length_error = noise_.relative * std::sqrt(squares) +
                               noise_.absolute * gains_.most * std::sqrt(rotors_.size());
    const Channels unrotated = bounds_.form().spec.unrotated();
    squares = 0;
    for (Index channel = unrotated.begin; channel < unrotated.end; ++channel) {
      pass_through(bounds_, values_, first + channel);
      squares += static_cast<long double>(radius[channel]) * radius[channel];
    }
    length_error += std::sqrt(squares);
    values_.length_error[vector] = static_cast<double>(length_error);
  }

  const Bounds& bounds_;
  BoundedValues& values_;
  const JudgedCall& asked_;
  TableShift shift_;
  std::vector<Rotor<Real>> rotors_;
  std::vector<Rotor<Real>> second_rotors_;  ///< Empty unless second channels have their own.
  GainRange gains_;
  Rounding noise_;
};

void rotate_all(const Bounds& bounds, BoundedValues& values, const JudgedCall& asked,
                TableShift shift) {
  bounds.dtype() == DType::f64 ? HeadRotator<long double>(bounds, values, asked, shift).run()
                               : HeadRotator<double>(bounds, values, asked, shift).run();
}

/// One head of a result, with what it may be.
struct BoundedResult {
  std::span<const double> exact;
  std::span<const double> radius;
  std::span<const double> actual;
  double common;
  double overflow_limit;

  double bound(std::size_t i) const { return radius[i] * (1 + common); }
  bool can_overflow(std::size_t i) const {
    return !(std::fabs(exact[i]) * (1 + common) + bound(i) <= overflow_limit);
  }

  /// Each element allows an interval of factors. Where those overlap, this lies in all of them.
  double fitted_excess() const {
    double lowest = -common;
    double highest = common;
    for (std::size_t i = 0; i < exact.size() && common > 0; ++i) {
      if (exact[i] == 0 || can_overflow(i) || !std::isfinite(actual[i])) continue;
      const double excess = (actual[i] - exact[i]) / exact[i];
      const double room = bound(i) / std::fabs(exact[i]);
      if (!std::isfinite(excess + room)) continue;
      lowest = std::max(lowest, excess - room);
      highest = std::min(highest, excess + room);
    }
    return std::clamp(lowest / 2 + highest / 2, -common, common);
  }
};

}  // namespace

BoundedValues before_rotation(const Bounds& bounds, const Tensor& x) {
  BoundedValues values(x);
  for (const auto& step : bounds.steps()) step->precede(values, bounds.types());
  return values;
}

BoundedValues results_for(const Bounds& bounds, const Tensor& x, const JudgedCall& asked) {
  BoundedValues values = before_rotation(bounds, x);
  for (const auto& step : bounds.steps()) {
    const std::optional<DType> held = step->reads_rotated_as(bounds.types());
    if (!held) continue;
    rotate_all(bounds.with_steps({std::make_shared<ConversionStep>(Conversion{*held})}), values,
               asked, bounds.effect().table_shift);
    step->succeed(values, bounds.types());
    for (Index i = 0; i < values.shape.elements(); ++i) pass_through(bounds, values, i);
    return values;
  }
  rotate_all(bounds, values, asked, bounds.effect().table_shift);
  return values;
}

BoundedValues results_for_unrotated(const Bounds& bounds, const Tensor& x) {
  BoundedValues values = before_rotation(bounds, x);
  for (Index i = 0; i < values.shape.elements(); ++i) {
    if (std::isfinite(values.exact[i])) pass_through(bounds, values, i);
  }
  return values;
}

Tensor exact_values(const BoundedValues& values, DType dtype) {
  Tensor y(dtype, values.shape);
  for (Index i = 0; i < values.shape.elements(); ++i)
    y.set(0, i, std::isfinite(values.radius[i]) ? values.exact[i] : std::nan(""));
  return y;
}

Judgement judge_within(const Bounds& bounds, const BoundedValues& allowed, const Tensor& y) {
  const auto channels = static_cast<std::size_t>(allowed.shape.channels);
  std::vector<double> actual(channels);
  Judgement result;
  for (Index vector = 0; vector < allowed.shape.vectors(); ++vector) {
    load_all(y.dtype(), y.data(vector), actual);
    const BoundedResult head{std::span(allowed.exact).subspan(vector * channels, channels),
                             std::span(allowed.radius).subspan(vector * channels, channels), actual,
                             allowed.common[vector], bounds.overflow_limit()};
    const double excess = head.fitted_excess();
    for (std::size_t i = 0; i < channels; ++i) {
      const double exact = head.exact[i];
      const double bound = head.bound(i);
      const double error = std::fabs(actual[i] - exact - excess * exact);
      const bool is_extreme = !(std::fabs(actual[i]) < bounds.result_limit());
      const bool has_wrong_sign = std::fabs(exact) > bound && actual[i] * exact < 0;
      if (!std::isfinite(bound) || (head.can_overflow(i) && is_extreme && !has_wrong_sign)) {
        ++result.unverified;
        continue;
      }
      if (error <= bound * result.worst_ratio) continue;
      result.worst_ratio = std::isfinite(error)
                               ? std::min(error / bound, std::numeric_limits<double>::max())
                               : std::numeric_limits<double>::infinity();
      result.worst = {vector, static_cast<Index>(i), 0, actual[i], exact + excess * exact, bound};
      if (std::isinf(result.worst_ratio)) return result;
    }
  }
  return result;
}

}  // namespace ropecheck
