// From a rotation to a GPU launch.
#pragma once

#include <cstdint>

#include "impl/kernels/c_boundary.hpp"

namespace ropecheck::kernels {

using Int = std::int64_t;
#include "impl/kernels/launch.h"

constexpr std::uint32_t kGpuTypes = ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16;
constexpr int kPacketBytes = 16;

struct Grid {
  Launch launch;
  int width;  ///< Elements in a packet: 16 bytes of them, or one.
  Int blocks;
};

inline int element_bytes(const ropecheck_rotation& r) { return r.dtype == ROPECHECK_F32 ? 4 : 2; }

inline int full_width(const ropecheck_rotation& r) { return kPacketBytes / element_bytes(r); }

/// Whether each run of channels is a whole number of 16-byte packets.
inline bool divides_into_packets(const ropecheck_rotation& r) {
  return (r.rotary_dim / 2 | r.first_channel | r.head_dim) % full_width(r) == 0;
}

/// Whether a tensor's channels are adjacent and, if `must_align`, each head starts on 16 bytes.
inline bool holds_packets(const ropecheck_rotation& r, const void* data, const Int* strides,
                          Int offset, bool must_align) {
  const bool is_aligned = (strides[0] | strides[1] | strides[2] | offset) % full_width(r) == 0 &&
                          reinterpret_cast<std::uintptr_t>(data) % kPacketBytes == 0;
  return strides[3] == 1 && (is_aligned || !must_align);
}

/// Whether every packet of 16 bytes would be whole and, if `must_align`, aligned.
inline bool takes_packets(const ropecheck_rotation& r, bool must_align) {
  const auto suits = [&](const ropecheck_heads& h) {
    return h.heads == 0 ||
           (holds_packets(r, h.input, h.input_strides, h.input_offset, must_align) &&
            holds_packets(r, h.output, h.output_strides, h.output_offset, must_align));
  };
  return divides_into_packets(r) && suits(r.q) && suits(r.k);
}

inline Side side_of(const ropecheck_heads& heads) {
  Side side{heads.heads, {}, {}, heads.input_offset, heads.output_offset};
  std::copy_n(heads.input_strides, 4, side.input_strides);
  std::copy_n(heads.output_strides, 4, side.output_strides);
  return side;
}

inline Int groups_of(Int count, Int group_size) { return (count + group_size - 1) / group_size; }

/// With a thread for each slot. Only if `visits_unrotated` do those channels have slots.
inline Launch launch_for(const ropecheck_rotation& r, int width, Int heads_in_group,
                         bool visits_unrotated) {
  const Int chunks = r.rotary_dim / 2 / width;
  const Int slots = chunks + (visits_unrotated ? (r.head_dim - r.rotary_dim) / width : 0);
  const Int groups = groups_of(r.q.heads, heads_in_group) + groups_of(r.k.heads, heads_in_group);
  return {.q = side_of(r.q),
          .k = side_of(r.k),
          .threads = r.batch * r.tokens * groups * slots,
          .slots = slots,
          .chunks = chunks,
          .groups = groups,
          .q_groups = groups_of(r.q.heads, heads_in_group),
          .tokens = r.tokens,
          .planes = r.rotary_dim / 2,
          .first_channel = r.first_channel,
          .position_strides = {r.position_strides[0], r.position_strides[1], r.position_strides[2]},
          .sign = r.inverse != 0 ? -1 : 1,
          .gain = static_cast<float>(gain_of(r))};
}

inline Int blocks_for(const Launch& launch) {
  const Int blocks = groups_of(launch.threads, kThreadsPerBlock);
  require(blocks <= INT32_MAX, "the tensors are too large for one launch");
  return blocks;
}

/// The rotation is valid and not empty.
inline Grid grid_for(const ropecheck_rotation& r, bool must_align) {
  const int width = takes_packets(r, must_align) ? full_width(r) : 1;
  const auto in_place = [](const ropecheck_heads& h) {
    return h.heads == 0 || (h.input == h.output && h.input_offset == h.output_offset);
  };
  const Launch launch = launch_for(r, width, kHeadsPerThread, !in_place(r.q) || !in_place(r.k));
  return {launch, width, blocks_for(launch)};
}

}  // namespace ropecheck::kernels
