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

template <class Body>
void start(const Grid& grid, const ropecheck_rotation& r, cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(kThreadsPerBlock);
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, rotate<Body>, grid.launch, r.planes, r.positions, r.q.input,
                           r.q.output, r.k.input, r.k.output),
        "launch the kernel");
}

}  // namespace
}  // namespace ropecheck::cuda

int ropecheck_cuda_rotate(const ropecheck_rotation* rotation, void* stream,
                          ropecheck_message* message) {
  using namespace ropecheck::cuda;
  return status_of(message, [&] {
    dispatch<DeviceFormat>(rotation, [&](auto body, const Grid& grid) {
      start<decltype(body)>(grid, *rotation, static_cast<cudaStream_t>(stream));
    });
  });
}
