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

/// Whether every packet of 16 bytes would be whole and, if `must_align`, aligned.
inline bool takes_packets(const ropecheck_rotation& r, bool must_align) {
  Int counts = r.rotary_dim / 2 | r.first_channel | r.head_dim;
  std::uintptr_t addresses = 0;
  for (const ropecheck_heads* side : {&r.q, &r.k}) {
    if (side->heads == 0) continue;
    if (side->input_strides[3] != 1 || side->output_strides[3] != 1) return false;
    if (!must_align) continue;
    counts |= side->input_offset | side->output_offset;
    for (int axis = 0; axis < 3; ++axis)
      counts |= side->input_strides[axis] | side->output_strides[axis];
    addresses |= reinterpret_cast<std::uintptr_t>(side->input) |
                 reinterpret_cast<std::uintptr_t>(side->output);
  }
  return counts % (kPacketBytes / element_bytes(r)) == 0 && addresses % kPacketBytes == 0;
}

inline Side side_of(const ropecheck_heads& heads) {
  Side side{heads.heads, {}, {}, heads.input_offset, heads.output_offset};
  std::copy_n(heads.input_strides, 4, side.input_strides);
  std::copy_n(heads.output_strides, 4, side.output_strides);
  return side;
}

/// The rotation is valid and not empty.
inline Grid grid_for(const ropecheck_rotation& r, bool must_align) {
  const int width = takes_packets(r, must_align) ? kPacketBytes / element_bytes(r) : 1;
  const auto in_place = [](const ropecheck_heads& h) {
    return h.heads == 0 || (h.input == h.output && h.input_offset == h.output_offset);
  };
  const auto groups_of = [](Int heads) { return (heads + kHeadsPerThread - 1) / kHeadsPerThread; };
  const Int chunks = r.rotary_dim / 2 / width;
  const Int slots =
      chunks + (in_place(r.q) && in_place(r.k) ? 0 : (r.head_dim - r.rotary_dim) / width);
  const Int groups = groups_of(r.q.heads) + groups_of(r.k.heads);
  const Launch launch{
      .q = side_of(r.q),
      .k = side_of(r.k),
      .threads = r.batch * r.tokens * groups * slots,
      .slots = slots,
      .chunks = chunks,
      .groups = groups,
      .q_groups = groups_of(r.q.heads),
      .tokens = r.tokens,
      .planes = r.rotary_dim / 2,
      .first_channel = r.first_channel,
      .position_strides = {r.position_strides[0], r.position_strides[1], r.position_strides[2]},
      .sign = r.inverse != 0 ? -1 : 1,
      .gain = static_cast<float>(gain_of(r))};
  const Int blocks = (launch.threads + kThreadsPerBlock - 1) / kThreadsPerBlock;
  require(blocks <= INT32_MAX, "the tensors are too large for one launch");
  return {launch, width, blocks};
}

}  // namespace ropecheck::kernels
