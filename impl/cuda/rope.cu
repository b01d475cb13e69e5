#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "impl/cuda/checked.hpp"
#include "impl/cuda/thread.hpp"

namespace ropecheck::cuda {
namespace {

template <std::uint32_t kType>
struct DeviceFormat {
  using Element =
      std::conditional_t<kType == ROPECHECK_F32, float,
                         std::conditional_t<kType == ROPECHECK_F16, __half, __nv_bfloat16>>;
  /// A struct alone may be moved in pieces.
  template <class Packet>
  using Bits = std::conditional_t<sizeof(Packet) == kPacketBytes, uint4, Element>;

  static __device__ float widen(Element element) { return static_cast<float>(element); }
  /// To nearest even.
  static __device__ Element narrow(float value) { return static_cast<Element>(value); }

  template <class Packet>
  static __device__ Packet load(const Element* x) {
    const Bits<Packet> bits = *reinterpret_cast<const Bits<Packet>*>(x);
    Packet packet;
    memcpy(static_cast<void*>(&packet), &bits, sizeof packet);
    return packet;
  }

  template <class Packet>
  static __device__ void store(Element* y, Packet packet) {
    Bits<Packet> bits;
    memcpy(static_cast<void*>(&bits), &packet, sizeof packet);
    *reinterpret_cast<Bits<Packet>*>(y) = bits;
  }
};

template <class Body>
__global__ void __launch_bounds__(kThreadsPerBlock)
    rotate(const Launch launch, const ropecheck_plane* planes, const Int* positions, const void* q,
           void* q_out, const void* k, void* k_out) {
  Body::run(blockIdx.x, threadIdx.x, launch, planes, positions, q, q_out, k, k_out);
}

/// The usual launch is dense and has one lap. Told so, the compiler fits two blocks' registers on a
/// multiprocessor, and one can load while the other waits at its barrier.
template <class Body, bool kIsUsual>
__global__ void __launch_bounds__(kThreadsPerBlock, kIsUsual ? 2 : 1)
    norm_rotate_and_cache(FusedLaunch launch, const typename Body::Buffers buffers) {
  if (kIsUsual) launch.is_dense = launch.laps = 1;
  __shared__ float sums[kHeadsPerTeam * kThreadsPerBlock];
  typename Body::Share share;
  Body::begin_fused(Int{blockIdx.x} * kThreadsPerBlock + threadIdx.x, &launch, &buffers,
                    sums + threadIdx.x, &share);
  __syncthreads();
  Body::finish_fused(&launch, &buffers, sums + threadIdx.x, &share);
}

template <class Kernel, class... Arguments>
void start(Kernel kernel, Int blocks, void* stream, const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(kThreadsPerBlock);
  config.stream = static_cast<cudaStream_t>(stream);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch the kernel");
}

}  // namespace
}  // namespace ropecheck::cuda

int ropecheck_cuda_rotate(const ropecheck_rotation* rotation, void* stream,
                          ropecheck_message* message) {
  using namespace ropecheck::cuda;
  return status_of(message, [&] {
    dispatch<DeviceFormat>(rotation, [&](auto body, const Grid& grid) {
      const ropecheck_rotation& r = *rotation;
      start(rotate<decltype(body)>, grid.blocks, stream, grid.launch, r.planes, r.positions,
            r.q.input, r.q.output, r.k.input, r.k.output);
    });
  });
}

int ropecheck_cuda_fused(const ropecheck_fused* fused, void* stream, ropecheck_message* message) {
  using namespace ropecheck::cuda;
  return status_of(message, [&] {
    dispatch<DeviceFormat>(fused, [&](auto body, const FusedGrid& grid) {
      using Body = decltype(body);
      const bool is_usual = grid.launch.is_dense != 0 && grid.launch.laps == 1;
      // Packets of one element need few registers anyway, and have only the general form.
      const auto kernel = is_usual ? norm_rotate_and_cache<Body, (Body::kWidth > 1)>
                                   : norm_rotate_and_cache<Body, false>;
      start(kernel, grid.blocks, stream, grid.launch, Body::buffers_of(*fused));
    });
  });
}
