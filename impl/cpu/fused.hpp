// RMS norm, rotation and paged cache write for CPUs, in one pass over memory.
#pragma once

#include <array>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {

/// As ropecheck_fused defines it.
struct Fused {
  /// Of f32, f16 or bf16, with half or interleaved pairing, and no conversion.
  Rotation rotation;
  std::array<const void*, 2> weights{};  ///< q's and k's.
  float weight_bias = 0;
  float eps = 0;
  View v;
  View k_cache;  ///< [blocks, block_size, heads, head_dim]
  View v_cache;
  Index block_size = 1;
  Index capacity = 0;  ///< Slots in each cache.
  const Index* slots = nullptr;
  std::array<Index, 2> slot_strides{};
};

/// Uses the best instruction set of this machine, and up to `threads` threads on large inputs.
void norm_rotate_and_cache(const Fused& fused, int threads);

}  // namespace ropecheck::cpu
