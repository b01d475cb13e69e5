#include "reference/judge.hpp"

#include <fmt/format.h>
#include <optional>

#include "reference/enclosure.hpp"
#include "reference/fast_precheck.hpp"

namespace ropecheck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Real>
class Judge {
 public:
  Judge(const Bounds& bounds, const Tensor& x, const Tensor& y, const JudgedCall& asked)
      : bounds_(bounds), x_(x), y_(y), asked_(asked), rotors_(bounds.form().planes.size()) {
    if (FastPrecheck::applies_to(bounds)) precheck_.emplace(bounds);
  }

  Judgement run() {
    const Shape shape = x_.shape();
    const Index queries = bounds_.form().decays() ? shape.heads - asked_.key_heads : shape.heads;
    for (token_ = 0; token_ < shape.all_tokens() && result_.worst_ratio < kInfinity; ++token_) {
      judge_heads(0, queries, Side::query);
      judge_heads(queries, shape.heads, Side::key);
    }
    return result_;
  }

 private:
  Index position_for(const Plane& plane) const {
    return position_of(asked_.positions, x_.shape().all_tokens(), plane, token_);
  }

  void judge_heads(Index begin, Index end, Side side) {
    if (begin == end) return;
    side_ = side;
    has_rotors_ = false;
    if constexpr (std::is_same_v<Real, double>) {
      if (precheck_ && precheck_->makes_its_own_rotors()) {
        precheck_->make_rotors(asked_.positions, x_.shape().all_tokens(), token_);
      } else if (precheck_) {
        precheck_->set_rotors(rotors());
      }
    }
    begin += token_ * x_.shape().heads;
    end += token_ * x_.shape().heads;
    // Few heads hold a new worst element, and only those need a close look.
    for (Index vector = begin; vector < end; ++vector) {
      if (precheck_) vector = precheck_->first_doubted(x_, y_, vector, end, result_.worst_ratio);
      if (vector < end) judge_vector(vector);
    }
    if (bounds_.keeps(Invariant::unrotated_bits)) return;
    for (Index vector = begin; vector < end; ++vector) judge_unrotated(vector);
  }

  std::span<const Rotor<Real>> rotors() {
    for (int i = 0; i < std::ssize(rotors_) && !has_rotors_; ++i)
      rotors_[i] = bounds_.rotor<Real>(i, position_for(bounds_.form().planes[i]), side_);
    has_rotors_ = true;
    return rotors_;
  }

  /// As nearly all elements are, and with no new worst ratio.
  bool is_unremarkable(double actual, Real exact, Real bound) const {
    return std::fabs(actual - exact) - bound * std::min(result_.worst_ratio, 1.0) <= 0;
  }

  void judge_vector(Index vector) {
    rotors();
    load_all(x_.dtype(), x_.data(vector), x_head_);
    load_all(y_.dtype(), y_.data(vector), y_head_);
    for (std::size_t i = 0; i < rotors_.size(); ++i) {
      const Plane& plane = bounds_.form().planes[i];
      const Pair<double> x{x_head_[plane.first], x_head_[plane.second]};
      if (!std::isfinite(x.first) || !std::isfinite(x.second)) {
        judge_nonfinite(vector, static_cast<int>(i), x);
        continue;
      }
      const auto [exact, bound] = enclose<Real>(rotors_[i], {x.first, x.second});
      if (std::isfinite(y_head_[plane.first] + y_head_[plane.second]) &&
          is_unremarkable(y_head_[plane.first], exact.first, bound.first) &&
          is_unremarkable(y_head_[plane.second], exact.second, bound.second))
        continue;
      position_ = position_for(plane);
      judge_element(vector, plane.first, exact.first, bound.first);
      judge_element(vector, plane.second, exact.second, bound.second);
    }
  }

  /// Apart, since long double is very slow on NaN and Inf.
  void judge_nonfinite(Index vector, int index, Pair<double> x) {
    const Plane& plane = bounds_.form().planes[index];
    if (may_be_nonfinite(y_head_[plane.first]) || may_be_nonfinite(y_head_[plane.second])) {
      result_.unverified += 2;
      return;
    }
    position_ = position_for(plane);
    // A NaN or Inf was hidden.
    record(kInfinity, vector, plane.first, rotors_[index].turn({x.first, x.second}).first, 0);
  }

  void judge_unrotated(Index vector) {
    const Channels channels = bounds_.form().spec.unrotated();
    position_ = position_for(bounds_.form().planes.back());
    for (Index channel = channels.begin; channel < channels.end; ++channel) {
      const auto [exact, bound] = bounds_.passed_through<Real>(x_.at(vector, channel));
      if (std::isfinite(exact)) {
        judge_element(vector, channel, exact, bound);
      } else if (!may_be_nonfinite(y_.at(vector, channel))) {
        record(kInfinity, vector, channel, exact, 0);
      }
    }
  }

  /// A step that clamps turns Inf and NaN into the largest value.
  bool may_be_nonfinite(double actual) const {
    return !std::isfinite(actual) || (!bounds_.keeps(Invariant::nonfinite) &&
                                      std::fabs(actual) == largest_finite(y_.dtype()));
  }

  void judge_element(Index vector, Index channel, Real exact, Real bound) {
    const double actual = y_.at(vector, channel);
    const double limit = bounds_.result_limit();
    const bool can_overflow = std::fabs(exact) + bound > bounds_.overflow_limit();
    const bool has_wrong_sign =
        std::isinf(actual) && std::fabs(exact) > bound && (actual < 0) != (exact < 0);
    if (std::isfinite(actual)) {
      const Real error = std::fabs(actual - exact);
      if (error > bound && ((can_overflow && actual == std::copysign(limit, exact)) ||
                            (may_be_nonfinite(actual) && tainted(vector)))) {
        ++result_.unverified;  // Saturated.
      } else if (error > bound * result_.worst_ratio) {
        const Real ratio = std::min<Real>(error / bound, std::numeric_limits<double>::max());
        record(static_cast<double>(ratio), vector, channel, exact, bound);
      }
    } else if ((can_overflow && !has_wrong_sign) || tainted(vector)) {
      ++result_.unverified;
    } else {
      record(kInfinity, vector, channel, exact, bound);
    }
  }

  /// Whether the head holds a NaN or Inf, or a value that the arithmetic can turn into one. A
  /// kernel that rotates by a matrix product spreads those through the head.
  bool is_tainted(Index vector) const {
    const GainRange gains = bounds_.gains(position_, side_);
    for (Index channel = 0; channel < x_.shape().channels; ++channel) {
      const double value = x_.at(vector, channel);
      if (std::isnan(value) || bounds_.can_overflow(std::fabs(value), gains)) return true;
    }
    return false;
  }

  bool tainted(Index vector) {
    if (!taint_ || taint_->first != vector) taint_ = {vector, is_tainted(vector)};
    return taint_->second;
  }

  void record(double ratio, Index vector, Index channel, Real exact, Real bound) {
    if (ratio <= result_.worst_ratio) return;
    result_.worst_ratio = ratio;
    result_.worst = {vector,
                     channel,
                     position_,
                     y_.at(vector, channel),
                     static_cast<double>(exact),
                     static_cast<double>(bound)};
  }

  const Bounds& bounds_;
  const Tensor& x_;
  const Tensor& y_;
  const JudgedCall& asked_;
  std::optional<FastPrecheck> precheck_;
  std::vector<Rotor<Real>> rotors_;
  std::vector<double> x_head_ = std::vector<double>(x_.shape().channels);
  std::vector<double> y_head_ = x_head_;
  // What is being judged.
  Index token_ = 0;
  Side side_ = Side::query;
  bool has_rotors_ = false;
  Index position_ = 0;
  std::optional<std::pair<Index, bool>> taint_;  ///< The last answer of is_tainted.
  Judgement result_;
};

/// For an unrotated channel, the first.
const Plane& plane_with(const NormalForm& form, Index channel) {
  const auto plane = std::ranges::find_if(form.planes, [&](const Plane& each) {
    return each.first == channel || each.second == channel;
  });
  return plane == form.planes.end() ? form.planes.front() : *plane;
}

}  // namespace

Judgement judge(const Bounds& bounds, const Tensor& x, const Tensor& y, const JudgedCall& asked) {
  if (x.dtype() != bounds.dtype() || y.dtype() != bounds.effect().dtype || y.shape() != x.shape() ||
      x.shape().channels != bounds.form().spec.head_dim ||
      std::ssize(asked.positions) != x.shape().all_tokens() * bounds.form().spec.axis_count()) {
    throw std::invalid_argument("judge: the tensors, positions and spec do not match");
  }
  if (bounds.keeps(Invariant::exact_input)) {
    return x.dtype() == DType::f64 ? Judge<long double>(bounds, x, y, asked).run()
                                   : Judge<double>(bounds, x, y, asked).run();
  }
  return located(judge_within(bounds, results_for(bounds, x, asked), y), bounds.form(), x.shape(),
                 asked);
}

Judgement located(Judgement judgement, const NormalForm& form, Shape shape,
                  const JudgedCall& asked) {
  if (shape.elements() == 0) return judgement;
  JudgedElement& worst = judgement.worst;
  worst.position = position_of(asked.positions, shape.all_tokens(), plane_with(form, worst.channel),
                               worst.vector / shape.heads);
  return judgement;
}

std::string position_text(const NormalForm& form, const JudgedElement& element) {
  if (form.spacing.empty()) return fmt::format("position {}", element.position);
  return fmt::format("coordinate {:.9g}",
                     form.coordinate(plane_with(form, element.channel).axis, element.position));
}

std::string_view why_no_turn_shows(const NormalForm& form, const Tensor& x,
                                   std::span<const Index> positions) {
  const Shape shape = x.shape();
  bool turns = false;
  for (Index vector = 0; vector < shape.vectors(); ++vector) {
    for (const Plane& plane : form.planes) {
      if (plane.frequency == 0 ||
          position_of(positions, shape.all_tokens(), plane, vector / shape.heads) == 0)
        continue;
      turns = true;
      const double size =
          std::fabs(x.at(vector, plane.first)) + std::fabs(x.at(vector, plane.second));
      if (std::isfinite(size) && size > 0) return "";
    }
  }
  return turns ? "every plane that turns is zero or not finite" : "every position is 0";
}

std::optional<JudgedElement> find_changed_unrotated(const Spec& spec, const Tensor& x,
                                                    const Tensor& y) {
  for (Index vector = 0; vector < x.shape().vectors(); ++vector) {
    for (Index channel = spec.unrotated().begin; channel < spec.unrotated().end; ++channel) {
      const JudgedElement element{vector, channel, 0, y.at(vector, channel), x.at(vector, channel)};
      if (element.actual != element.exact && std::isfinite(element.exact)) return element;
    }
  }
  return std::nullopt;
}

}  // namespace ropecheck
