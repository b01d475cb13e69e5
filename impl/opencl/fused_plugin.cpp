// The `opencl:fused` target.
#include "impl/kernels/c_boundary.hpp"
#include "impl/kernels/fused_adapter.hpp"
#include "impl/opencl/device.hpp"
#include "impl/opencl/host_buffers.hpp"

namespace ropecheck::opencl {
namespace {

int fused_call(void* /*state*/, const ropecheck_call* call) {
  auto planes =
      kernels::planes_of(*call->spec, call->frequencies->data, call->frequencies_low->data);
  ropecheck_rotation rotation = kernels::rotation_of(*call, planes.data());
  ropecheck_fused fused = kernels::fused_of(*call, &rotation);
  if (kernels::is_empty(rotation) || planes.empty())
    return ropecheck_opencl_fused(device->kernel, &fused, call->message);

  HostBuffers buffers(
      *call, planes,
      {call->q_weight, call->k_weight, call->v, call->k_cache, call->v_cache, call->slots});
  return buffers.run(call->message, [&] {
    buffers.translate(rotation);
    buffers.translate(fused.q_weight);
    buffers.translate(fused.k_weight);
    buffers.translate(fused.v, fused.v_offset);
    buffers.translate(fused.k_cache.data, fused.k_cache.offset);
    buffers.translate(fused.v_cache.data, fused.v_cache.offset);
    buffers.translate(fused.slots);
    return ropecheck_opencl_fused(device->kernel, &fused, call->message);
  });
}

}  // namespace
}  // namespace ropecheck::opencl

const ropecheck_plugin* ropecheck_entry() {
  using namespace ropecheck;
  return opencl::open_device(kernels::declared_fused_with(opencl::fused_call));
}
