// From a fused call to a GPU launch.
#pragma once

#include <algorithm>
#include <array>

#include "impl/kernels/grid.hpp"

namespace ropecheck::kernels {

struct FusedGrid {
  FusedLaunch launch;
  int width;  ///< Elements in a packet: 16 bytes of them, or one.
  Int blocks;
};

/// Whether packets of 16 bytes can move whole in every tensor of the call.
inline bool takes_packets(const ropecheck_fused& f, bool must_align) {
  const ropecheck_rotation& r = *f.rotation;
  const auto suits_weight = [&](const void* weight) {
    constexpr std::array<Int, 4> kDense{0, 0, 0, 1};
    return holds_packets(r, weight, kDense.data(), 0, must_align);
  };
  const auto suits_cache = [&](const ropecheck_paged_cache& cache) {
    return holds_packets(r, cache.data, cache.strides, cache.offset, must_align);
  };
  if (!takes_packets(r, must_align) || (r.q.heads > 0 && !suits_weight(f.q_weight))) return false;
  return r.k.heads == 0 ||
         (suits_weight(f.k_weight) && suits_cache(f.k_cache) && suits_cache(f.v_cache) &&
          holds_packets(r, f.v, f.v_strides, f.v_offset, must_align));
}

inline Strided strided_of(const Int* strides, Int offset) {
  return {{strides[0], strides[1], strides[2], strides[3]}, offset};
}

/// The call is valid and not empty. The width and the team follow from the sizes alone: they set
/// the order of the norm's sum, and strides or alignment must not change a result's bits.
inline FusedGrid grid_for(const ropecheck_fused& f, bool must_align) {
  const ropecheck_rotation& r = *f.rotation;
  const int width = divides_into_packets(r) ? full_width(r) : 1;
  Launch rotation = launch_for(r, width, kHeadsPerTeam, true);
  Int team_size = 1;
  while (team_size < std::min<Int>(rotation.slots, kLargestTeam)) team_size *= 2;
  const Int k_groups = groups_of(r.k.heads, kHeadsPerTeam);
  rotation.groups += k_groups;  // V's.
  rotation.threads = r.batch * r.tokens * rotation.groups * team_size;
  const FusedLaunch launch{.rotation = rotation,
                           .v = strided_of(f.v_strides, f.v_offset),
                           .k_cache = strided_of(f.k_cache.strides, f.k_cache.offset),
                           .v_cache = strided_of(f.v_cache.strides, f.v_cache.offset),
                           .k_groups = k_groups,
                           .team_size = team_size,
                           .laps = groups_of(rotation.slots, team_size),
                           .is_dense = takes_packets(f, must_align) ? 1 : 0,
                           .cache_block_size = f.block_size,
                           .cache_capacity = cache_capacity(f),
                           .cache_slot_strides = {f.slot_strides[0], f.slot_strides[1]},
                           .weight_bias = static_cast<float>(f.weight_bias),
                           .eps = static_cast<float>(f.eps),
                           .reciprocal_head_dim = 1 / static_cast<float>(r.head_dim)};
  return {launch, width, blocks_for(rotation)};
}

}  // namespace ropecheck::kernels
