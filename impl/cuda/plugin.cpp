// The `cuda` target.
#include "impl/cuda/on_device.hpp"
#include "impl/kernels/adapter.hpp"

namespace {

int rotate_call(void* /*state*/, const ropecheck_call* call) {
  const ropecheck_rotation rotation = ropecheck::cuda::rotation_on_device(*call);
  return ropecheck_cuda_rotate(&rotation, call->stream, call->message);
}

}  // namespace

const ropecheck_plugin* ropecheck_entry() {
  using namespace ropecheck;
  static const auto plugin = cuda::declared_on_device(kernels::declared_with(rotate_call));
  return &plugin;
}
