// The causes that only a fused kernel can have.
#pragma once

#include "engine/diagnosis/lab.hpp"
#include "harness/cases/finding.hpp"

namespace ropecheck {

/// Nothing where the rotation may be at fault and can be measured, or where no answer is wrong.
/// `is_measurable` says that planes of the failing case can be seen to be wrong by themselves.
std::optional<Diagnosis> diagnose_fused_results(const Trial& trial, const Symptoms& symptoms,
                                                bool is_measurable);
/// For a failure without an answer: the fused feature of its case without which it passes, or null.
const Feature* fused_feature_needed(const Trial& trial, const Reproducer& reproducer);

}  // namespace ropecheck
