// A norm as a user states it beside their own tensors.
#pragma once

#include <vector>

#include "reference/fields.hpp"
#include "reference/steps/norm.hpp"

namespace ropecheck {

struct GivenNorm {
  NormKind kind = NormKind::rms;
  NormWeight weighting = NormWeight::w;
  NormOrder order = NormOrder::before;
  double eps = 0;
  std::vector<double> weight;
  std::vector<double> bias;

  bool operator==(const GivenNorm&) const = default;
};

JSON_FIELDS(GivenNorm, always("norm", &T::kind), if_set("norm_weight", &T::weighting),
            if_set("norm_order", &T::order), ALWAYS(eps), IF_SET(weight, bias));

/// The norm of a tensor with this shape and type. Throws InputError.
Norm checked_norm(const GivenNorm& given, const Spec& spec, Shape shape, DType data);

}  // namespace ropecheck
