#include "engine/accuracy/meter.hpp"

#include <utility>

#include "engine/accuracy/derived.hpp"
#include "engine/accuracy/token_meter.hpp"
#include "reference/cloned.hpp"
#include "reference/judge.hpp"

namespace ropecheck {

ROPECHECK_CLONES void measure_token(TokenMeter<double>& meter, const Chunk& chunk, Index token,
                                    double ratio) {
  meter.measure(chunk, token, ratio);
}

void measure_wide_token(TokenMeter<long double>& meter, const Chunk& chunk, Index token,
                        double ratio) {
  meter.measure(chunk, token, ratio);
}

namespace {

double judged_ratio(const Chunk& chunk, Index token) {
  if (chunk.ratio_of) return chunk.ratio_of(token);
  const std::array only{token};
  const std::vector<Index> positions(chunk.bounds.form().spec.axis_count(), chunk.start + token);
  return judge(chunk.bounds, take(chunk.x, Dimension::tokens, only), chunk.results(only),
               {positions, chunk.key_heads})
      .worst_ratio;
}

template <class Real>
class StretchMeter final : public Meter {
 public:
  StretchMeter(const Spec& spec, DType dtype, Index length, double budget)
      : planes_(spec.planes()),
        ulps_per_binade_(0.5 / unit_roundoff(dtype)),
        budget_(budget),
        stretches_(stretches_of(length)),
        token_(spec) {}

  Remarkable add(const Chunk& chunk) override {
    Remarkable remarkable;
    for (Index token = 0; token < chunk.x.shape().tokens; ++token) {
      const Index position = chunk.start + token;
      while (position >= stretches_[current_].end) close_stretch();
      if constexpr (std::is_same_v<Real, double>) {
        measure_token(token_, chunk, token, errors_.ratio);
      } else {
        measure_wide_token(token_, chunk, token, errors_.ratio);
      }
      if (errors_.positions++ == 0 || token_.peak > errors_.peak) note_peak(position);
      if (token_.peak > worst_ || position == 0) remarkable.worst = token;
      worst_ = std::max(worst_, token_.peak);
      if (token_.peak > budget_ && !first_over_budget_) first_over_budget_ = position;
      // The judge has the last word, as it knows which overflows are legitimate.
      if (token_.may_exceed_ratio && std::isfinite(errors_.ratio)) {
        errors_.ratio = std::max(errors_.ratio, judged_ratio(chunk, token));
        if (errors_.ratio > 1 && !remarkable.over_bound) remarkable.over_bound = token;
      }
      if (chunk.start == 0) first_scores_.push_back(token_.near_score);
      errors_.score = std::max(
          {errors_.score, size_of_error(token_.near_score), size_of_error(token_.far_score)});
      errors_.drift =
          std::max(errors_.drift, size_of_error(token_.near_score - first_scores_.at(token)));
      measured_.length = position + 1;
    }
    return remarkable;
  }

  Measured finish() override {
    close_stretch();
    measured_.safe_context = first_over_budget_.value_or(measured_.length);
    return std::move(measured_);
  }

 private:
  double of_plane(int plane, Lanes<Real> ErrorBlock<Real>::*field) const {
    return static_cast<double>((token_.errors[plane / kLanes].*field)[plane % kLanes]);
  }

  void note_peak(Index position) {
    errors_.peak = token_.peak;
    errors_.peak_position = position;
    for (int plane = 0; plane < planes_; ++plane) {
      if (std::sqrt(of_plane(plane, &ErrorBlock<Real>::squared)) == token_.peak)
        errors_.peak_plane = plane;
    }
  }

  void close_stretch() {
    using Block = ErrorBlock<Real>;
    MeasuredStretch closed{stretches_[current_++], std::exchange(errors_, {})};
    Errors& e = closed.errors;
    if (e.positions == 0) return;
    double squares = 0;
    for (int plane = 0; plane < planes_; ++plane) {
      const auto of = [&](auto field) { return of_plane(plane, field); };
      const auto change = [](double squared) {
        return std::fabs(squared) / (1 + std::sqrt(std::max(1 + squared, 0.0)));
      };
      const double pseudo = of(&Block::pseudo_angle);
      closed.planes.push_back(std::sqrt(of(&Block::squared)));
      squares += of(&Block::sum_of_squares);
      e.ulps = std::max(e.ulps, of(&Block::binades) * ulps_per_binade_);
      e.own_ulps = std::max(e.own_ulps, of(&Block::own_binades) * ulps_per_binade_);
      e.angle = std::max(e.angle, std::atan2(std::min(pseudo, 2 - pseudo), 1 - pseudo));
      e.gain = std::max(
          {e.gain, size_of_error(change(of(&Block::growth))), change(-of(&Block::shrinkage))});
    }
    e.rms = std::sqrt(squares / static_cast<double>(e.positions * kProbeHeads * planes_));
    std::ranges::fill(token_.errors, Block{});
    (closed.stretch.is_sampled() ? measured_.sampled : measured_.exhaustive) += e;
    measured_.stretches.push_back(std::move(closed));
  }

  int planes_;
  double ulps_per_binade_;
  double budget_;
  std::vector<Stretch> stretches_;
  std::size_t current_ = 0;
  TokenMeter<Real> token_;
  Errors errors_;  ///< Of the current stretch.
  double worst_ = 0;
  std::optional<Index> first_over_budget_;
  std::vector<double> first_scores_;  ///< The same vectors come again in every chunk.
  Measured measured_;
};

}  // namespace

Tensor Chunk::results(std::span<const Index> tokens) const {
  const Tensor first = take(q, Dimension::tokens, tokens);
  return k.shape().heads == 0
             ? first
             : concatenate(first, take(k, Dimension::tokens, tokens), Dimension::heads);
}

std::unique_ptr<Meter> make_meter(const Spec& spec, DType dtype, Index length, double budget) {
  if (dtype == DType::f64)
    return std::make_unique<StretchMeter<long double>>(spec, dtype, length, budget);
  return std::make_unique<StretchMeter<double>>(spec, dtype, length, budget);
}

}  // namespace ropecheck
