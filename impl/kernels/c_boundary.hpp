// What each kernel's C function does first and last.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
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

/// The types that are computed in f32.
constexpr std::uint32_t kFusedTypes = ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16;

inline void validate(const ropecheck_fused* fused) {
  require(fused != nullptr && fused->struct_size == sizeof *fused,
          "struct_size must be sizeof(ropecheck_fused)");
  const ropecheck_fused& f = *fused;
  require(f.rotation != nullptr, "the rotation is NULL");
  validate(f.rotation, kFusedTypes);
  require(f.weight_bias == 0 || f.weight_bias == 1, "weight_bias must be 0 or 1");
  require(f.eps >= 0 && f.eps <= std::numeric_limits<float>::max(),
          "eps must be finite in f32, and not negative");
  const ropecheck_rotation& r = *f.rotation;
  if (is_empty(r)) return;
  require(r.q.heads == 0 || f.q_weight != nullptr, "q_weight is NULL");
  if (r.k.heads == 0) return;
  require(f.k_weight != nullptr, "k_weight is NULL");
  require(f.v != nullptr && f.slots != nullptr, "v or slots is NULL");
  require(f.k_cache.data != nullptr && f.v_cache.data != nullptr, "a cache is NULL");
  require(f.block_size > 0 && f.blocks >= 0 && f.blocks <= INT64_MAX / f.block_size,
          "block_size must be positive, and blocks * block_size from 0 to 2^63 - 1");
}

/// The call is valid and not empty.
inline std::int64_t cache_capacity(const ropecheck_fused& f) {
  return f.rotation->k.heads == 0 ? 0 : f.blocks * f.block_size;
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
