#include "reference/steps/norm.hpp"

#include <cmath>

namespace ropecheck {
namespace {

/// In units of u: an approximate root and then an approximate division, of two ulps each.
constexpr double kRootError = 8;
/// A radicand that is less sure than this says nothing of its head.
constexpr double kMostUncertain = 0.25;

/// The data's type where that is below f32 or below `wide`, and else `wide`.
DType narrow_type(const WorkTypes& types, DType wide) {
  return size_of(types.data) < std::max(size_of(DType::f32), size_of(wide)) ? types.data : wide;
}

DType wide_type(const WorkTypes& types) {
  return types.arithmetic == DType::f64 ? DType::f64 : DType::f32;
}

/// The type that the norm and the rotation hand values to each other in.
DType handed_type(const WorkTypes& types) {
  return types.norm == NormRounding::wide ? types.arithmetic : narrow_type(types, types.arithmetic);
}

/// A kernel that rounds nothing on the way may rotate first, and apply the root to the result.
long double underflow_before_the_root(const Norm& norm, const WorkTypes& types) {
  const bool may_wait = types.norm == NormRounding::wide && norm.order == NormOrder::before;
  return may_wait ? 3 * operation_in(types.arithmetic, types.flush).absolute : 0;
}

long double squared(long double x) { return x * x; }

struct Bounded {
  long double value;
  long double radius;

  void round(Rounding rounding) {
    radius += rounding.relative * (std::fabs(value) + radius) + rounding.absolute;
  }
  void multiply(Bounded other) {
    radius = radius * (std::fabs(other.value) + other.radius) + std::fabs(value) * other.radius;
    value *= other.value;
  }
};

/// Norms one group of channels at a time: a head, or the heads of a token.
class Normaliser {
 public:
  Normaliser(const Norm& norm, const WorkTypes& types, BoundedValues& values)
      : norm_(norm),
        values_(values),
        heads_(norm.kind == NormKind::rms_token ? values.shape.heads : 1),
        size_(heads_ * values.shape.channels),
        wide_(wide_type(types)),
        statistics_(types.norm == NormRounding::narrow ? narrow_type(types, wide_) : wide_),
        products_(types.norm >= NormRounding::eager ? narrow_type(types, wide_) : wide_),
        result_(norm.order == NormOrder::before ? handed_type(types) : types.arithmetic),
        flush_(types.flush),
        input_(flushing(types.data, flush_).then(cast(types.data, wide_, flush_))),
        summing_(std::expm1(static_cast<double>(size_ + 1) * std::log1p(unit_roundoff(wide_)))),
        turning_underflow_(underflow_before_the_root(norm, types)),
        centred_(size_),
        radius_(size_) {
    for (Index channel = 0; channel < size_; ++channel) {
      if (norm.weighting != NormWeight::none) factors_.push_back(factor_of(channel));
      if (norm.bias) biases_.push_back(parameter(norm.bias(channel)));
    }
  }

  void run() {
    for (Index head = 0; head < values_.shape.vectors(); head += heads_) {
      const auto root = is_finite(head) ? reciprocal_root(head) : std::nullopt;
      if (!root || !apply(head, *root)) values_.give_up(head * values_.shape.channels, size_);
    }
  }

 private:
  /// Asked first, since long double is very slow on NaN and Inf.
  bool is_finite(Index head) const {
    const Index first = head * values_.shape.channels;
    for (Index i = first; i < first + size_; ++i) {
      if (!std::isfinite(values_.exact[i]) || !std::isfinite(values_.radius[i])) return false;
    }
    return true;
  }

  Bounded parameter(double value) const {
    Bounded held{value, 0};
    held.round(
        flushing(norm_.weight_dtype, flush_).then(cast(norm_.weight_dtype, products_, flush_)));
    return held;
  }

  Bounded factor_of(Index channel) const {
    Bounded factor = parameter(norm_.weight(channel));
    if (norm_.weighting == NormWeight::w) return factor;
    // The 1 is added to w, or n to n w.
    const long double largest = std::max(std::fabs(factor.value), std::fabs(1 + factor.value));
    return {1 + factor.value, factor.radius + unit_roundoff(products_) * largest};
  }

  /// Fills centred_ and radius_. Gives how much the group's length may have changed.
  long double centre(Index head) {
    const Index first = head * values_.shape.channels;
    long double sum = 0;
    long double sum_error = 0;
    long double squared_error = 0;
    for (Index i = 0; i < size_; ++i) {
      Bounded x{values_.exact[first + i], values_.radius[first + i]};
      x.round(input_);
      centred_[i] = x.value;
      radius_[i] = x.radius;
      sum += x.value;
      sum_error += x.radius + summing_ * (std::fabs(x.value) + x.radius);
      squared_error += squared(x.radius - values_.radius[first + i]);
    }
    if (norm_.kind != NormKind::layer) {
      long double earlier = 0;
      for (Index i = head; i < head + heads_; ++i) earlier += squared(values_.length_error[i]);
      return std::sqrt(squared_error) + std::sqrt(earlier);
    }
    Bounded mean{sum / size_, sum_error / size_};
    const Rounding each = operation_in(statistics_, flush_);
    mean.round(each);
    squared_error = 0;
    for (Index i = 0; i < size_; ++i) {
      // A kernel may also take x r - mean r, whose roundings go by the sizes of the two.
      radius_[i] += mean.radius + each.relative * (std::fabs(centred_[i]) + std::fabs(mean.value)) +
                    each.absolute;
      centred_[i] -= mean.value;
      squared_error += radius_[i] * radius_[i];
    }
    return std::sqrt(squared_error);
  }

  /// 1 / sqrt(mean square + eps), with a relative radius. Nothing if the kernel's may be anything.
  std::optional<Bounded> reciprocal_root(Index head) {
    const long double length_error = centre(head);
    long double squares = 0;
    long double raw_squares = 0;
    long double largest = 0;
    for (Index i = 0; i < size_; ++i) {
      const long double size =
          std::fabs(values_.exact[head * values_.shape.channels + i]) + radius_[i];
      squares += centred_[i] * centred_[i];
      raw_squares += size * size;
      largest = std::max(largest, size + std::fabs(centred_[i]));
    }
    const long double radicand =
        norm_.radicand ? norm_.radicand(centred_, norm_.eps) : squares / size_ + norm_.eps;
    // The squares, their sum, the mean, eps, and the sum with eps are each rounded.
    const Rounding each = operation_in(statistics_, flush_);
    const Rounding rounded =
        each.then({summing_}).then(cast(wide_, statistics_, flush_)).then(each).then(each);
    // A variance may be the mean square less the square of the mean, where both roundings stay.
    const long double terms =
        norm_.kind == NormKind::layer ? 3 * raw_squares / size_ + norm_.eps : radicand;
    const long double of_radicand =
        (rounded.relative * terms + rounded.absolute + each.absolute) / radicand;
    const long double of_length = length_error / std::sqrt(size_ * radicand);
    const long double root = 1 / std::sqrt(radicand);
    const bool is_sure =
        of_radicand < kMostUncertain && of_length < kMostUncertain &&
        std::max({2 * raw_squares, largest * largest, 2 * root}) < largest_finite(statistics_);
    if (!is_sure) return std::nullopt;
    const double own =
        kRootError * unit_roundoff(wide_) + (statistics_ == wide_ ? 0 : 2 * each.relative);
    return Bounded{root, (1 + own) / ((1 - of_length) * std::sqrt(1 - of_radicand)) - 1};
  }

  /// False if a result may overflow.
  bool apply(Index head, Bounded root) {
    const Index first = head * values_.shape.channels;
    const Rounding product = operation_in(products_, flush_);
    const Rounding last = cast(products_, result_, flush_).then({unit_roundoff(DType::f64)});
    const double limit = std::min(largest_finite(products_), largest_finite(result_));
    for (Index i = 0; i < size_; ++i) {
      Bounded n{centred_[i] * root.value, radius_[i] * root.value};
      n.round(product);
      if (!factors_.empty()) {
        n.multiply(factors_[i]);
        n.round(product);
        // x w or r w may come first, and the other factor then magnifies its underflow.
        const long double other = std::max(root.value, std::fabs(centred_[i]) + radius_[i]);
        n.radius += product.absolute * other * (1 + product.relative);
        if (!(other * (std::fabs(factors_[i].value) + factors_[i].radius) * (1 + root.radius) <
              largest_finite(products_)))
          return false;
      }
      n.radius += turning_underflow_ * root.value;
      if (!biases_.empty()) {
        // The head's factor does not reach the bias.
        n = {n.value + biases_[i].value,
             n.radius + biases_[i].radius + 2 * root.radius * std::fabs(biases_[i].value)};
        n.round(product);
      }
      n.round(last);
      if (!((std::fabs(n.value) + n.radius) * (1 + root.radius) < limit)) return false;
      values_.exact[first + i] = static_cast<double>(n.value);
      values_.radius[first + i] =
          static_cast<double>(n.radius) + std::numeric_limits<double>::denorm_min();
    }
    std::fill_n(values_.common.begin() + head, heads_, static_cast<double>(root.radius));
    return true;
  }

  const Norm& norm_;
  BoundedValues& values_;
  Index heads_;  ///< In a group.
  Index size_;
  DType wide_;
  DType statistics_;
  DType products_;
  DType result_;
  bool flush_;
  Rounding input_;
  double summing_;  ///< Of a sum in any order, and its division by the count.
  long double turning_underflow_;
  std::vector<Bounded> factors_;
  std::vector<Bounded> biases_;
  std::vector<long double> centred_;
  std::vector<long double> radius_;
};

}  // namespace

void NormStep::precede(BoundedValues& input, const WorkTypes& types) const {
  if (norm_.order == NormOrder::before) Normaliser(norm_, types, input).run();
}

std::optional<DType> NormStep::reads_rotated_as(const WorkTypes& types) const {
  return norm_.order == NormOrder::after ? std::optional(handed_type(types)) : std::nullopt;
}

void NormStep::succeed(BoundedValues& rotated, const WorkTypes& types) const {
  if (norm_.order == NormOrder::after) Normaliser(norm_, types, rotated).run();
}

void NormError::follow(Epilogue& epilogue, const WorkTypes& types) const {
  Tensor ones(types.data, token_);
  for (Index i = 0; i < token_.elements(); ++i) ones.set(0, i, 1);
  BoundedValues values(ones);
  Normaliser(norm_, types, values).run();
  Rounding error{0, 4 * operation_in(narrow_type(types, wide_type(types)), types.flush).absolute};
  for (Index i = 0; i < token_.elements(); ++i) {
    if (values.exact[i] != 0)
      error.relative = std::max(error.relative, values.radius[i] / std::fabs(values.exact[i]));
  }
  error = error.then({values.common.front()});
  if (counts_.input_rounding) error = error.then(operation_in(types.data, false));
  epilogue.scaling = epilogue.scaling.then({error.relative});
  epilogue.scaling_underflow += error.absolute;
}

}  // namespace ropecheck
