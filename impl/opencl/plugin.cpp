// The `opencl` target.
#include "impl/kernels/adapter.hpp"
#include "impl/kernels/c_boundary.hpp"
#include "impl/opencl/device.hpp"
#include "impl/opencl/host_buffers.hpp"

namespace ropecheck::opencl {
namespace {

int rotate_call(void* /*state*/, const ropecheck_call* call) {
  auto planes =
      kernels::planes_of(*call->spec, call->frequencies->data, call->frequencies_low->data);
  ropecheck_rotation rotation = kernels::rotation_of(*call, planes.data());
  if (kernels::is_empty(rotation) || planes.empty())
    return ropecheck_opencl_rotate(device->kernel, &rotation, call->message);

  HostBuffers buffers(*call, planes);
  return buffers.run(call->message, [&] {
    buffers.translate(rotation);
    return ropecheck_opencl_rotate(device->kernel, &rotation, call->message);
  });
}

}  // namespace
}  // namespace ropecheck::opencl

const ropecheck_plugin* ropecheck_entry() {
  using namespace ropecheck;
  return opencl::open_device(kernels::declared_with(opencl::rotate_call));
}
