// Where no result is a lone rotation, as under attention, the usual conventions are tried in turn.
#pragma once

#include "engine/measurement/measurement.hpp"

namespace ropecheck {

/// As `measure`, for a fused kernel. Throws Unmeasurable.
Measurement measure_by_elimination(Target& target, const Conditions& conditions, const Spec& asked);

}  // namespace ropecheck
