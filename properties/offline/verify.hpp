// The gate on recorded calls.
#pragma once

#include <functional>

#include "properties/core/result.hpp"
#include "properties/offline/playback.hpp"

namespace ropecheck {

/// `load` is asked for each recording in turn, smallest first, and may throw InputError.
Result verify(const Precision& precision, AngleForm angles, Index count,
              const std::function<Recording(Index)>& load);

}  // namespace ropecheck
