#pragma once

#include "engine/results/result.hpp"

namespace ropecheck {

/// From each property's coverage and findings, sets its status, the totals, what was not exercised,
/// and the verdict. A property that ran no case keeps the reason that it was skipped for.
void reach_verdict(Result& result);

/// Whether a pass needs the property of this name to have judged something.
using IsEssential = bool (*)(std::string_view name);
void reach_verdict(Result& result, IsEssential is_essential);

/// Why no case was judged.
std::string why_nothing_was_judged(const Coverage& coverage);

/// A phrase for each limit on what a pass of this run would mean.
std::vector<std::string> caveats_of(const Result& result);

/// What the run's total did not exercise, and why. What a model does not use is no gap.
std::vector<Gap> gaps_of(const Result& result);

}  // namespace ropecheck
