// The CUDA kernels' threads, and the choice among their variants. nvcc compiles this for the
// device, and the emulation compiles it for the host.
#pragma once

#include <cmath>

#include "impl/kernels/fused_grid.hpp"
#include "impl/kernels/grid.hpp"

#ifdef __CUDACC__
#define FUNCTION static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#else
#define FUNCTION static
#define UNROLLED
#endif
#define GLOBAL
#define LOCAL

namespace ropecheck::cuda {

using namespace kernels;

/// A Format has a type Element, and the functions widen, narrow, load and store.
template <class Format, int kPacketWidth, bool kIsInterleaved>
struct Thread {
  using Element = typename Format::Element;
  using Phase = std::uint64_t;
  using Word = std::uint32_t;
  static constexpr int kWidth = kPacketWidth;
  static constexpr bool kInterleaved = kIsInterleaved;

  struct alignas(sizeof(Element) * kWidth) Packet {
    Element elements[kWidth];
  };

  FUNCTION float fused(float a, float b, float c) { return fmaf(a, b, c); }
  FUNCTION float reciprocal_root(float x) { return 1 / sqrtf(x); }
  FUNCTION Packet load_packet(const Element* x) { return Format::template load<Packet>(x); }
  FUNCTION void store_packet(Element* y, Packet packet) { Format::store(y, packet); }
  FUNCTION void unpack(Packet packet, float* values) {
    UNROLLED
    for (int i = 0; i < kWidth; ++i) values[i] = Format::widen(packet.elements[i]);
  }
  FUNCTION Packet pack(const float* values) {
    Packet packet;
    UNROLLED
    for (int i = 0; i < kWidth; ++i) packet.elements[i] = Format::narrow(values[i]);
    return packet;
  }

#include "impl/kernels/turning.h"

#include "impl/kernels/fused_thread.h"
#include "impl/kernels/thread.h"

  FUNCTION void run(Int block, Int thread, const Launch& launch, const ropecheck_plane* planes,
                    const Int* positions, const void* q, void* q_out, const void* k, void* k_out) {
    run_thread(block * kThreadsPerBlock + thread, launch, reinterpret_cast<const Phase*>(planes),
               positions, static_cast<const Element*>(q), static_cast<Element*>(q_out),
               static_cast<const Element*>(k), static_cast<Element*>(k_out));
  }

  static Buffers buffers_of(const ropecheck_fused& f) {
    const ropecheck_rotation& r = *f.rotation;
    const auto input = [](const void* data) { return static_cast<const Element*>(data); };
    const auto output = [](void* data) { return static_cast<Element*>(data); };
    return {.planes = reinterpret_cast<const Phase*>(r.planes),
            .positions = r.positions,
            .q = input(r.q.input),
            .q_out = output(r.q.output),
            .k = input(r.k.input),
            .k_out = output(r.k.output),
            .q_weight = input(f.q_weight),
            .k_weight = input(f.k_weight),
            .v = input(f.v),
            .k_cache = output(f.k_cache.data),
            .v_cache = output(f.v_cache.data),
            .cache_slots = f.slots};
  }
};

/// Calls `start(Thread<...>{}, grid)` for the variant that suits the rotation and the grid.
template <template <std::uint32_t> class Formats, class AnyGrid, class Start>
void start_variant(const ropecheck_rotation& r, const AnyGrid& grid, Start start) {
  const bool interleaved = r.pairing == ROPECHECK_INTERLEAVED;
  const auto start_in = [&](auto format) {
    using Format = decltype(format);
    constexpr int kFull = kPacketBytes / sizeof(typename Format::Element);
    if (grid.width == 1)
      return interleaved ? start(Thread<Format, 1, true>{}, grid)
                         : start(Thread<Format, 1, false>{}, grid);
    return interleaved ? start(Thread<Format, kFull, true>{}, grid)
                       : start(Thread<Format, kFull, false>{}, grid);
  };
  if (r.dtype == ROPECHECK_F32) return start_in(Formats<ROPECHECK_F32>{});
  if (r.dtype == ROPECHECK_F16) return start_in(Formats<ROPECHECK_F16>{});
  start_in(Formats<ROPECHECK_BF16>{});
}

/// Validates a call and, unless it is empty, starts its variant.
template <template <std::uint32_t> class Formats, class Start>
void dispatch(const ropecheck_rotation* rotation, Start start) {
  validate(rotation, kGpuTypes);
  if (!is_empty(*rotation)) start_variant<Formats>(*rotation, grid_for(*rotation, true), start);
}

template <template <std::uint32_t> class Formats, class Start>
void dispatch(const ropecheck_fused* fused, Start start) {
  validate(fused);
  if (!is_empty(*fused->rotation))
    start_variant<Formats>(*fused->rotation, grid_for(*fused, true), start);
}

}  // namespace ropecheck::cuda

#undef FUNCTION
#undef UNROLLED
#undef GLOBAL
#undef LOCAL
