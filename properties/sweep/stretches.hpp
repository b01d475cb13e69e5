#pragma once

#include <algorithm>
#include <bit>

#include "properties/core/accuracy.hpp"

namespace ropecheck {

/// Positions 0 to `length` - 1, in four stretches to the octave.
inline std::vector<Stretch> stretches_of(Index length) {
  std::vector<Stretch> all;
  for (Index begin = 0; begin < length; begin = all.back().end) {
    const auto octave = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(begin)));
    all.push_back({begin, std::min(begin + std::max<Index>(octave / 4, 1), length)});
  }
  return all;
}

}  // namespace ropecheck
