// The gate on recorded calls.
#pragma once

#include <functional>

#include "engine/file_route/playback.hpp"
#include "engine/results/result.hpp"

namespace ropecheck {

/// `load` is asked for each recording in turn, smallest first, and may throw InputError.
Result verify(const Declaration& declaration, Index count,
              const std::function<Recording(Index)>& load);

}  // namespace ropecheck
