#include <array>
#include <map>

#include "impl/kernels/grid.hpp"
#include "impl/opencl/handles.hpp"

namespace ropecheck {

// Embedded by the build.
extern const std::string_view kNumbersSource, kLaunchSource, kThreadSource;

namespace opencl {

struct Variant {
  Owned<cl_kernel> kernel;
  std::size_t group_size;
};

namespace {

using namespace kernels;

constexpr std::string_view kEntrySource = R"(
__kernel void rope(const Launch launch, GLOBAL const Phase* planes, GLOBAL const Int* positions,
                   GLOBAL const Element* q, GLOBAL Element* q_out,
                   GLOBAL const Element* k, GLOBAL Element* k_out) {
  run_thread(get_global_id(0), launch, planes, positions, q, q_out, k, k_out);
})";

template <class Value>
Value queue_info(cl_command_queue queue, cl_command_queue_info what) {
  Value value{};
  check(clGetCommandQueueInfo(queue, what, sizeof(void*), &value, nullptr), "ask about the queue");
  return value;
}

Variant build(cl_command_queue queue, const std::string& options) {
  auto* device = queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE);
  std::string source;
  for (const std::string_view part : {kNumbersSource, kLaunchSource, kThreadSource, kEntrySource})
    source += part;
  const char* text = source.c_str();
  const auto program = created("load the program", clReleaseProgram, clCreateProgramWithSource,
                               queue_info<cl_context>(queue, CL_QUEUE_CONTEXT), 1U, &text, nullptr);
  if (clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    std::string log(1U << 16U, '\0');
    check(clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(),
                                nullptr),
          "build the program");
    throw std::runtime_error("cannot build the program: " + log);
  }
  Variant variant{
      created("find the kernel", clReleaseKernel, clCreateKernel, program.get(), "rope")};
  check(clGetKernelWorkGroupInfo(variant.kernel.get(), device, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof variant.group_size, &variant.group_size, nullptr),
        "ask about the kernel");
  variant.group_size = std::min<std::size_t>(variant.group_size, kThreadsPerBlock);
  return variant;
}

}  // namespace
}  // namespace opencl
}  // namespace ropecheck

using namespace ropecheck::opencl;

struct ropecheck_opencl {
  Owned<cl_command_queue> queue;
  std::map<std::string, Variant> variants;  ///< By build options.

  void rotate(const ropecheck_rotation& r) {
    // vloadn needs no more than an element's alignment.
    const Grid grid = grid_for(r, false);
    const std::string options = "-cl-std=CL1.2 -DDTYPE=" + std::to_string(r.dtype) +
                                " -DkWidth=" + std::to_string(grid.width) + " -DkInterleaved=" +
                                (r.pairing == ROPECHECK_INTERLEAVED ? "1" : "0");
    if (!variants.contains(options)) variants.emplace(options, build(queue.get(), options));
    const auto& [kernel, group_size] = variants.at(options);

    check(clSetKernelArg(kernel.get(), 0, sizeof grid.launch, &grid.launch), "pass the launch");
    const std::array<const void*, 6> buffers{r.planes,   r.positions, r.q.input,
                                             r.q.output, r.k.input,   r.k.output};
    for (cl_uint i = 0; i < buffers.size(); ++i)
      check(clSetKernelArg(kernel.get(), i + 1, sizeof(void*), &buffers.at(i)), "pass a buffer");
    const std::size_t items = (grid.launch.threads + group_size - 1) / group_size * group_size;
    check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, &group_size, 0,
                                 nullptr, nullptr),
          "launch the kernel");
  }
};

int ropecheck_opencl_create(void* queue, ropecheck_opencl** created, ropecheck_message* message) {
  return status_of(message, [&] {
    auto* handle = static_cast<cl_command_queue>(queue);
    check(clRetainCommandQueue(handle), "keep the queue");
    *created = new ropecheck_opencl{{handle, clReleaseCommandQueue}};
  });
}

int ropecheck_opencl_rotate(ropecheck_opencl* opencl, const ropecheck_rotation* rotation,
                            ropecheck_message* message) {
  return status_of(message, [&] {
    validate(rotation, kGpuTypes);
    if (!is_empty(*rotation)) opencl->rotate(*rotation);
  });
}

void ropecheck_opencl_destroy(ropecheck_opencl* opencl) { delete opencl; }
