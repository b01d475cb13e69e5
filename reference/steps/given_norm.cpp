#include "reference/steps/given_norm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reference/input_error.hpp"

namespace ropecheck {
namespace {

std::function<double(Index)> per_channel(const std::vector<double>& values, std::string_view noun,
                                         NormKind kind, Shape shape) {
  if (values.empty()) return nullptr;
  const Index size = shape.channels * (kind == NormKind::rms_token ? shape.heads : 1);
  require(std::ssize(values) == size, fmt::format("the {} has {} values, and norm {} needs {}",
                                                  noun, values.size(), name(kind), size));
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          fmt::format("the {} holds NaN or Inf", noun));
  return [values](Index channel) { return values[channel]; };
}

bool holds(DType dtype, const GivenNorm& given) {
  const auto is_held = [&](double value) { return round_to(dtype, value) == value; };
  return std::ranges::all_of(given.weight, is_held) && std::ranges::all_of(given.bias, is_held);
}

}  // namespace

Norm checked_norm(const GivenNorm& given, const Spec& spec, Shape shape, DType data) {
  require(given.kind != NormKind::none, "norm must be rms, rms_token or layer");
  require(given.eps >= 0 && given.eps <= 1, "eps must be from 0 to 1");
  require(given.weight.empty() == (given.weighting == NormWeight::none),
          given.weight.empty() ? "the norm needs its weight, or else norm_weight none"
                               : "a weight does not go with norm_weight none");
  require(given.bias.empty() || given.kind == NormKind::layer,
          "only a LayerNorm has a bias; the norm must be layer");
  require(given.order == NormOrder::before || !rule_of(spec.pairing).written_as,
          "a norm after the rotation needs a pairing that leaves each plane in its channels");
  Norm norm{given.kind,
            given.weighting,
            given.order,
            given.eps,
            holds(data, given) ? data : DType::f32,
            per_channel(given.weight, "weight", given.kind, shape),
            per_channel(given.bias, "bias", given.kind, shape)};
  require(holds(norm.weight_dtype, given),
          "the weight and the bias must be f32, or of the data's type");
  return norm;
}

}  // namespace ropecheck
