// What each kernel's C function does first and last.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "impl/ropecheck_kernels.h"

namespace ropecheck::kernels {

inline void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

inline bool is_empty(const ropecheck_rotation& r) {
  return r.batch == 0 || r.tokens == 0 || r.q.heads + r.k.heads == 0;
}

inline double gain_of(const ropecheck_rotation& r) { return r.gain == 0 ? 1 : r.gain; }

inline void validate(const ropecheck_rotation* rotation, std::uint32_t dtypes) {
  require(rotation != nullptr && rotation->struct_size == sizeof *rotation,
          "struct_size must be sizeof(ropecheck_rotation)");
  const ropecheck_rotation& r = *rotation;
  require((r.dtype & dtypes) != 0 && (r.dtype & (r.dtype - 1)) == 0,
          "this kernel has no such dtype");
  require(r.pairing == ROPECHECK_HALF || r.pairing == ROPECHECK_INTERLEAVED,
          "the pairing must be half or interleaved");
  require(r.rotary_dim > 0 && r.rotary_dim % 2 == 0 && r.first_channel >= 0 &&
              std::int64_t{r.first_channel} + r.rotary_dim <= r.head_dim,
          "rotary_dim must be even, and the rotated channels within head_dim");
  require(std::min({r.batch, r.tokens, r.q.heads, r.k.heads}) >= 0, "a size is negative");
  if (is_empty(r)) return;
  require(r.planes != nullptr && r.positions != nullptr, "planes or positions is NULL");
  for (const ropecheck_heads* side : {&r.q, &r.k})
    require(side->heads == 0 || (side->input != nullptr && side->output != nullptr),
            "an input or output is NULL");
}

/// No exception leaves it.
template <class Work>
int status_of(ropecheck_message* message, Work work) {
  try {
    work();
    return ROPECHECK_OK;
  } catch (const std::exception& error) {
    return message != nullptr ? ropecheck_say(message, ROPECHECK_ERROR, error.what())
                              : ROPECHECK_ERROR;
  }
}

}  // namespace ropecheck::kernels
