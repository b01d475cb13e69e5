// `cuda:emulated`: every thread of the CUDA kernel's launch grid, one after another, on the host.
// It tests the indexing and the arithmetic. It says nothing of nvcc, the device's conversions or a
// launch.
#include <bit>
#include <cstring>

#include "impl/builtins.hpp"
#include "impl/cpu/convert.hpp"
#include "impl/cuda/thread.hpp"
#include "impl/kernels/adapter.hpp"

namespace ropecheck::cuda {
namespace {

template <std::uint32_t kType>
struct HostFormat {
  using Element = std::conditional_t<kType == ROPECHECK_F32, float, std::uint16_t>;
  static constexpr auto kElement = static_cast<cpu::Element>(std::countr_zero(kType));

  static float widen(Element element) {
    float value = 0;
    cpu::widen<float>(kElement, &element, 1, {&value, 1});
    return value;
  }
  static Element narrow(float value) {
    Element element{};
    cpu::narrow<float>(kElement, {&value, 1}, 1, &element, 1);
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

constexpr ropecheck_plugin kEmulated = declared_with(rotate_on_host<emulate>);

const bool kEmulatedTarget =
    add_builtin({"cuda:emulated", "the CUDA kernel's threads, run on the host; not a GPU result",
                 [] { return &kEmulated; }});

}  // namespace
}  // namespace ropecheck::cuda
