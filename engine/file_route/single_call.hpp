// One rotation that was seen somewhere, judged and diagnosed as a dumped pair of files is.
#pragma once

#include <optional>

#include "harness/cases/declaration.hpp"
#include "harness/cases/finding.hpp"

namespace ropecheck {

/// Nothing if `y` is right. It has its planes where a kernel would write them.
std::optional<Finding> finding_in(const Spec& spec, Tensor x, Tensor y,
                                  std::vector<Index> positions, const Precision& precision,
                                  GainPlace gain = GainPlace::applied);

}  // namespace ropecheck
