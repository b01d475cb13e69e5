// `cuda:emulated` and `cuda:fused-emulated`: every thread of a CUDA kernel's launch grid, one after
// another, on the host. They test the indexing and the arithmetic. They say nothing of nvcc, the
// device's conversions or a launch.
#include "impl/cuda/emulation.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <vector>

#include "impl/builtins.hpp"
#include "impl/cpu/convert.hpp"
#include "impl/cuda/thread.hpp"
#include "impl/kernels/adapter.hpp"
#include "impl/kernels/fused_adapter.hpp"

namespace ropecheck::cuda {
namespace {

template <std::uint32_t kType>
struct HostFormat {
  using Element = std::conditional_t<kType == ROPECHECK_F32, float, std::uint16_t>;
  static constexpr auto kElement = static_cast<cpu::Element>(std::countr_zero(kType));

  static float widen(Element element) {
    float value = 0;
    cpu::widen(kElement, &element, 1, std::span(&value, 1));
    return value;
  }
  static Element narrow(float value) {
    Element element{};
    cpu::narrow(kElement, std::span(&value, 1), 1.0F, &element, 1);
    return element;
  }

  template <class Packet>
  static Packet load(const Element* x) {
    Packet packet;
    std::memcpy(&packet, aligned<Packet>(x), sizeof packet);
    return packet;
  }
  template <class Packet>
  static void store(Element* y, Packet packet) {
    std::memcpy(aligned<Packet>(y), &packet, sizeof packet);
  }

  /// A device would fault.
  template <class Packet, class Pointer>
  static Pointer aligned(Pointer pointer) {
    require(reinterpret_cast<std::uintptr_t>(pointer) % sizeof(Packet) == 0, "misaligned address");
    return pointer;
  }
};

int emulate(const ropecheck_rotation* r, ropecheck_message* message) {
  return status_of(message, [&] {
    dispatch<HostFormat>(r, [&](auto body, const Grid& grid) {
      for (Int block = 0; block < grid.blocks; ++block) {
        for (Int thread = 0; thread < kThreadsPerBlock; ++thread)
          body.run(block, thread, grid.launch, r->planes, r->positions, r->q.input, r->q.output,
                   r->k.input, r->k.output);
      }
    });
  });
}

/// The barrier is the gap between the two loops over a block's threads.
template <class Body>
void run_fused_blocks(const FusedGrid& grid, const typename Body::Buffers& buffers) {
  std::vector<typename Body::Share> shares(kThreadsPerBlock);
  std::array<float, std::size_t{kHeadsPerTeam} * kThreadsPerBlock> sums{};
  for (Int block = 0; block < grid.blocks; ++block) {
    // A device's shared memory starts with anything in it.
    sums.fill(std::numeric_limits<float>::quiet_NaN());
    for (Int thread = 0; thread < kThreadsPerBlock; ++thread)
      Body::begin_fused(block * kThreadsPerBlock + thread, &grid.launch, &buffers, &sums[thread],
                        &shares[thread]);
    for (Int thread = 0; thread < kThreadsPerBlock; ++thread)
      Body::finish_fused(&grid.launch, &buffers, &sums[thread], &shares[thread]);
  }
}

constexpr ropecheck_plugin kEmulated = declared_with(rotate_on_host<emulate>);
constexpr ropecheck_plugin kFusedEmulated = declared_fused_with(fused_on_host<emulate_fused>);

const bool kEmulatedTargets =
    add_builtin({"cuda:emulated", "the CUDA kernel's threads, run on the host; not a GPU result",
                 [] { return &kEmulated; }}) &&
    add_builtin({"cuda:fused-emulated",
                 "the fused CUDA kernel's threads, run on the host; not a GPU result",
                 [] { return &kFusedEmulated; }});

}  // namespace

int emulate_fused(const ropecheck_fused* fused, ropecheck_message* message) {
  return status_of(message, [&] {
    dispatch<HostFormat>(fused, [&](auto body, const FusedGrid& grid) {
      run_fused_blocks<decltype(body)>(grid, body.buffers_of(*fused));
    });
  });
}

}  // namespace ropecheck::cuda
