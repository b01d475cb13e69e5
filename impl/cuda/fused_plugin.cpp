// The `cuda:fused` target.
#include "impl/cuda/on_device.hpp"
#include "impl/kernels/fused_adapter.hpp"

namespace {

int fused_call(void* /*state*/, const ropecheck_call* call) {
  const ropecheck_rotation rotation = ropecheck::cuda::rotation_on_device(*call);
  const ropecheck_fused fused = ropecheck::kernels::fused_of(*call, &rotation);
  return ropecheck_cuda_fused(&fused, call->stream, call->message);
}

}  // namespace

const ropecheck_plugin* ropecheck_entry() {
  using namespace ropecheck;
  static const auto plugin = cuda::declared_on_device(kernels::declared_fused_with(fused_call));
  return &plugin;
}
