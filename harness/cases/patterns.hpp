// The values of one head under each pattern that knows nothing of planes.
#pragma once

#include "harness/cases/inputs.hpp"

namespace ropecheck {

/// In [0, 1).
inline double uniform(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

inline double with_sign(std::uint64_t bits, double magnitude) {
  return (bits & 1U) != 0 ? -magnitude : magnitude;
}

/// `head_bits` is the same for a whole head, so that heads differ in scale and not all are special.
/// A pattern that sets planes starts from `gaussian`.
void draw_head(Pattern pattern, DType dtype, std::uint64_t head_bits, std::span<double> head);

}  // namespace ropecheck
