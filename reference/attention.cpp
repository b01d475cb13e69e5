#include "reference/attention.hpp"

#include <limits>
#include <numeric>
#include <span>

namespace ropecheck {
namespace {

/// Scores that are less sure than this say nothing of a result.
constexpr double kMostScoreError = 16;

double radius_with_factor(const BoundedValues& values, Index element) {
  const double common = values.common[element / values.shape.channels];
  return values.radius[element] * (1 + common) + common * std::fabs(values.exact[element]);
}

double compounded(double roundings, DType dtype) {
  return std::expm1(roundings * std::log1p(unit_roundoff(dtype)));
}

/// At its least, its exact value and its most.
struct Weight {
  double least = 0;
  double exact = 0;
  double most = 0;

  void add(const Weight& other, double times = 1) {
    least += other.least * times;
    exact += other.exact * times;
    most += other.most * times;
  }
};

struct Weighted {
  Weight weight;
  double value;
};

/// The largest that the weighted mean of `sign` × value can be, if each term may grow by
/// `relative`. It is where every value above it has its most weight, and every other its least;
/// each pass comes nearer, and there are only so many ways to part the values.
double largest_mean(std::span<const Weighted> terms, double sign, double relative) {
  double mean = -std::numeric_limits<double>::infinity();
  while (true) {
    double sum = 0;
    double total = 0;
    for (const auto& [weight, value] : terms) {
      const double grown = sign * value + relative * std::fabs(value);
      sum += grown * (grown > mean ? weight.most : weight.least);
      total += grown > mean ? weight.most : weight.least;
    }
    if (!(sum / total > mean)) return mean;
    mean = sum / total;
  }
}

double at_least_as_large(double largest, double size) {
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : std::max(largest, size);
}

struct Score {
  double value = 0;
  double radius = 0;
};

}  // namespace

void AttendedSequence::append(const BoundedValues& keys, const Tensor& values, Index first,
                              Index count) {
  const Shape shape = keys.shape;
  heads_.resize(shape.heads);
  for (Index vector = first * shape.heads; vector < (first + count) * shape.heads; ++vector) {
    Head& head = heads_[vector % shape.heads];
    head.values.resize(shape.channels);
    head.largest_keys.resize(shape.channels);
    for (Index channel = 0; channel < shape.channels; ++channel) {
      head.keys.push_back(keys.exact[vector * shape.channels + channel]);
      head.radius.push_back(radius_with_factor(keys, vector * shape.channels + channel));
      head.largest_keys[channel] = at_least_as_large(
          head.largest_keys[channel], std::fabs(head.keys.back()) + head.radius.back());
      const double value = values.at(vector, channel);
      head.largest_value = at_least_as_large(head.largest_value, std::fabs(value));
      if (value != 0)
        head.values[channel].push_back({tokens_ + vector / shape.heads - first, value});
    }
  }
  tokens_ += count;
}

void AttendedSequence::truncate(Index tokens) {
  for (Head& head : heads_) {
    head.keys.resize(std::ssize(head.keys) / std::max<Index>(tokens_, 1) * tokens);
    head.radius.resize(head.keys.size());
    for (auto& channel : head.values)
      std::erase_if(channel, [&](const Value& value) { return value.token >= tokens; });
  }
  tokens_ = tokens;
}

void AttendedSequence::attend(const BoundedValues& queries, Index vector, Index visible,
                              const WorkTypes& types, BoundedValues& results) const {
  const Index channels = queries.shape.channels;
  const Index first = vector * channels;
  const Head& head =
      heads_[vector % queries.shape.heads / (queries.shape.heads / std::ssize(heads_))];
  const DType wide = types.arithmetic == DType::f64 ? DType::f64 : DType::f32;
  const DType narrow = size_of(types.data) < size_of(wide) ? types.data : wide;
  const double scale = softmax_scale(channels);
  // The products and their sum; the scale, with log2 e, on q or k; and the score, before and after.
  const double of_terms = (1 + compounded(static_cast<double>(channels + 4), wide)) *
                              (1 + compounded(1, narrow)) * (1 + compounded(2, types.arithmetic)) -
                          1;
  const auto underflow = static_cast<double>(operation_in(narrow, types.flush).absolute);

  std::vector<Score> scores(visible, {0, 2 * underflow});
  double reach = 0;  // No score is larger, masked or not.
  double faint = 0;  // The sizes of the channels of q that are too small to be worth a pass.
  for (Index channel = 0; channel < channels; ++channel) {
    const double q = queries.exact[first + channel];
    const double q_radius = radius_with_factor(queries, first + channel) + underflow / scale;
    reach += (std::fabs(q) + q_radius) * head.largest_keys[channel];
    if (q == 0) faint += q_radius * (1 + of_terms) * head.largest_keys[channel];
    for (Index token = 0; token < visible && q != 0; ++token) {
      const double k = head.keys[token * channels + channel];
      const double largest =
          (std::fabs(q) + q_radius) *
          (std::fabs(k) + head.radius[token * channels + channel] + underflow / scale);
      scores[token].value += scale * q * k;
      scores[token].radius += scale * (largest * (1 + of_terms) - std::fabs(q * k));
    }
  }
  const Score top = std::ranges::max(scores, {}, &Score::value);
  const double least_sure = std::ranges::max(scores, {}, &Score::radius).radius + scale * faint;
  // V is summed before the division by the weights.
  const bool is_in_range =
      2 * reach < largest_finite(types.arithmetic) &&
      2 * head.largest_value < largest_finite(narrow) &&
      2 * head.largest_value * static_cast<double>(visible) < largest_finite(types.arithmetic);
  if (!(is_in_range && least_sure < kMostScoreError)) return results.give_up(first, channels);

  Weight total;
  std::vector<Weight> weights(visible);
  for (Index token = 0; token < visible; ++token) {
    const double below = scores[token].value - top.value;
    // The difference from the largest score is rounded, and so is its product with log2 e.
    const double radius = scores[token].radius + scale * faint +
                          compounded(2, types.arithmetic) * (2 * least_sure - below);
    weights[token] = {std::exp(below - radius), std::exp(below), std::exp(below + radius)};
    total.add(weights[token]);
  }

  // Two sums over the tokens, which an online softmax rescales as it goes; exp in each of them; the
  // division; and the weights, partial results and the result in the data's type.
  const double relative = (1 + compounded(static_cast<double>(4 * visible + 16), wide)) *
                              (1 + compounded(3, types.arithmetic)) * (1 + compounded(3, narrow)) -
                          1;
  // A library's exp may flush to zero whatever the arithmetic does.
  const double lost =
      2 * std::max(smallest_normal(wide),
                   smallest_normal(narrow) * (types.flush ? 1 : unit_roundoff(narrow)));
  std::vector<Weighted> terms;
  for (Index channel = 0; channel < channels; ++channel) {
    terms.clear();
    Weight of_zeros = total;
    double exact = 0;
    double sizes = 0;
    for (const auto [token, size] : head.values[channel]) {
      if (token >= visible) break;
      terms.push_back({weights[token], size});
      of_zeros.add(weights[token], -1);
      exact += weights[token].exact * size / total.exact;
      sizes += std::fabs(size);
    }
    if (std::ssize(terms) < visible)
      terms.push_back({{std::max(of_zeros.least, 0.0), 0, std::max(of_zeros.most, 0.0)}, 0});
    results.exact[first + channel] = exact;
    results.radius[first + channel] = std::max(largest_mean(terms, 1, relative) - exact,
                                               largest_mean(terms, -1, relative) + exact) +
                                      lost * (sizes + 1);
  }
}

}  // namespace ropecheck
