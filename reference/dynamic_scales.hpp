// An 8-bit result whose scales the kernel picks, one for each group of channels. Only value × scale
// is comparable, since a rounding may change the scale. docs/error-model.md has the rules.
#pragma once

#include <functional>
#include <string>
#include "reference/enclosure.hpp"

namespace ropecheck {

struct DynamicScaling {
  Index group = 0;  ///< Channels; 0 is a head. A head's last group may be shorter.
  bool power_of_two = false;
  /// A group's largest magnitude may be raised to this, so that no scale is 0.
  double floor = 1e-4;
  /// What a faulty kernel takes the largest of, in place of |value|. It may then saturate.
  std::function<double(double value, DType stored)> magnitude = nullptr;

  Index group_size(Index channels) const { return group == 0 ? channels : group; }
  Index groups(Index channels) const { return (channels - 1) / group_size(channels) + 1; }
};

struct ScaledJudgement {
  Judgement scales;  ///< Its channel is a group.
  Judgement values;  ///< Of value × scale.
};

/// `allowed` is what the kernel may hold before it scales, under `bounds`.
ScaledJudgement judge_scaled(const Bounds& bounds, BoundedValues allowed,
                             const DynamicScaling& rule, const Tensor& y, const Tensor& scales);

/// `wrong` is the worst of a ScaledJudgement's scales.
std::string wrong_scale_text(std::string_view tensor, Shape shape, const DynamicScaling& rule,
                             const JudgedElement& wrong);

}  // namespace ropecheck
