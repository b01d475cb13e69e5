// The answer of `spec --against`. The JSON is described in docs/formats.md.
#pragma once

#include <string_view>

#include "engine/results/comparison.hpp"

namespace ropecheck {

std::string comparison_report_text(std::string_view first, std::string_view second,
                                   const Comparison& comparison);
std::string comparison_report(std::string_view first, std::string_view second,
                              const Comparison& comparison);

}  // namespace ropecheck
