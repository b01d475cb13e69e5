#include "reference/dynamic_scales.hpp"
#include <fmt/format.h>
#include "reference/element_text.hpp"

namespace ropecheck {
namespace {

struct MagnitudeRange {
  double least = 0;
  double most = 0;
};

/// Of the largest magnitude among these elements. `most` is not finite if nothing is known.
MagnitudeRange largest_among(const BoundedValues& values, const DynamicScaling& rule, DType dtype,
                             Index first, Index count) {
  const double common = values.common[first / values.shape.channels];
  MagnitudeRange range;
  for (Index i = first; i < first + count; ++i) {
    const double size = std::fabs(values.exact[i]);
    const double radius = values.radius[i] + common * (size + values.radius[i]);
    if (!std::isfinite(size + radius)) return {0, size + radius};
    const double exact = values.exact[i];
    const auto [least, most] = rule.magnitude ? std::minmax({rule.magnitude(exact - radius, dtype),
                                                             rule.magnitude(exact + radius, dtype)})
                                              : std::pair(size - radius, size + radius);
    range = {size > radius ? std::max(range.least, least) : range.least,
             std::max(range.most, most)};
  }
  return range;
}

/// The scale is a quotient, or a product with a rounded reciprocal. So is each scaled value.
Rounding quotient_error(const WorkTypes& types) {
  const Rounding each = operation_in(types.arithmetic, types.flush)
                            .then(cast(types.arithmetic, DType::f32, types.flush));
  return each.then(each).then(each).then(each);
}

MagnitudeRange scales_for(MagnitudeRange largest, const DynamicScaling& rule, DType dtype,
                          const WorkTypes& types) {
  const Rounding error = quotient_error(types);
  const double slack = error.relative * (rule.power_of_two ? 2 : 1);
  const auto absolute = static_cast<double>(error.absolute);
  const double floor = rule.magnitude ? rule.magnitude(rule.floor, dtype) : rule.floor;
  MagnitudeRange scale{
      std::max(largest.least / largest_finite(dtype) * (1 - slack) - absolute, 0.0),
      std::max(largest.most, floor) / largest_finite(dtype) * (1 + slack) + absolute};
  if (rule.power_of_two) scale.most = std::exp2(std::ceil(std::log2(scale.most)));
  return scale;
}

}  // namespace

ScaledJudgement judge_scaled(const Bounds& bounds, BoundedValues allowed,
                             const DynamicScaling& rule, const Tensor& y, const Tensor& scales) {
  const Shape shape = allowed.shape;
  const WorkTypes& types = bounds.types();
  const Rounding stored = quotient_error(types).then(storage(DType::f32, y.dtype(), types.flush));
  const auto underflow = static_cast<double>(quotient_error(types).absolute);
  const double top = largest_finite(y.dtype());
  const Index size = rule.group_size(shape.channels);
  Tensor products(DType::f64, shape);
  ScaledJudgement result;
  for (Index i = 0; i < scales.shape().elements(); ++i) {
    const Index vector = i / scales.shape().channels;
    const Index group = i % scales.shape().channels;
    const Index first = vector * shape.channels + group * size;
    const Index count = std::min(size, shape.channels - group * size);
    const MagnitudeRange largest = largest_among(allowed, rule, y.dtype(), first, count);
    if (!(2 * largest.most < std::min(bounds.result_limit(), largest_finite(DType::f32)))) {
      allowed.give_up(first, count);
      continue;
    }
    const auto [least, most] = scales_for(largest, rule, y.dtype(), types);
    const double scale = scales.at(0, i);
    int exponent = 0;
    const bool is_right = scale >= least && scale <= most &&
                          (!rule.power_of_two || std::frexp(scale, &exponent) == 0.5);
    if (!is_right && result.scales.passed()) {
      result.scales = {std::numeric_limits<double>::infinity(),
                       {vector, group, 0, scale, (least + most) / 2, (most - least) / 2}};
    }
    for (Index element = first; element < first + count; ++element) {
      double& radius = allowed.radius[element];
      // A scale that has underflowed makes the largest values saturate.
      radius += std::clamp(std::fabs(allowed.exact[element]) + radius - scale * top, 0.0,
                           underflow * top);
      radius += stored.relative * (std::fabs(allowed.exact[element]) + radius) +
                static_cast<double>(stored.absolute) * most;
      if (rule.magnitude &&
          rule.magnitude(allowed.exact[element], y.dtype()) < std::fabs(allowed.exact[element]))
        allowed.give_up(element, 1);
      products.set(0, element, y.at(0, element) * scale);
    }
  }
  result.values = judge_within(bounds, allowed, products);
  return result;
}

std::string wrong_scale_text(std::string_view tensor, Shape shape, const DynamicScaling& rule,
                             const JudgedElement& wrong) {
  return fmt::format("the scale of {}{} is {:.6g}, and must be {}from {:.6g} to {:.6g}", tensor,
                     index_text(shape, wrong.vector, wrong.channel), wrong.actual,
                     rule.power_of_two ? "a power of two " : "", wrong.exact - wrong.bound,
                     wrong.exact + wrong.bound);
}

}  // namespace ropecheck
