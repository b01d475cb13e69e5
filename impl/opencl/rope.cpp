#include <algorithm>
#include <bit>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "impl/kernels/fused_grid.hpp"
#include "impl/kernels/grid.hpp"
#include "impl/opencl/handles.hpp"

namespace ropecheck {

// Embedded by the build.
extern const std::string_view kNumbersSource, kLaunchSource, kTurningSource, kThreadSource,
    kFusedThreadSource;

namespace opencl {

enum class Program { rotation, fused };

struct Variant {
  Owned<cl_kernel> kernel;
  std::size_t group_size;
};

namespace {

using namespace kernels;

/// vloadn needs no more than an element's alignment.
constexpr bool kMustAlign = false;

constexpr std::string_view kRotationEntry = R"(
__kernel void rope(const Launch launch, GLOBAL const Phase* planes, GLOBAL const Int* positions,
                   GLOBAL const Element* q, GLOBAL Element* q_out,
                   GLOBAL const Element* k, GLOBAL Element* k_out) {
  run_thread(get_global_id(0), launch, planes, positions, q, q_out, k, k_out);
})";

constexpr std::string_view kFusedEntry = R"(
__kernel void rope(const FusedLaunch launch, GLOBAL const Phase* planes, GLOBAL const Int* positions,
                   GLOBAL const Element* q, GLOBAL Element* q_out,
                   GLOBAL const Element* k, GLOBAL Element* k_out,
                   GLOBAL const Element* q_weight, GLOBAL const Element* k_weight,
                   GLOBAL const Element* v, GLOBAL Element* k_cache, GLOBAL Element* v_cache,
                   GLOBAL const Int* cache_slots) {
  LOCAL float sums[kHeadsPerTeam * kThreadsPerBlock];
  const Buffers buffers = {planes, positions, q, q_out, k, k_out,
                           q_weight, k_weight, v, k_cache, v_cache, cache_slots};
  Share share;
  begin_fused(get_global_id(0), &launch, &buffers, sums + get_local_id(0), &share);
  barrier(CLK_LOCAL_MEM_FENCE);
  finish_fused(&launch, &buffers, sums + get_local_id(0), &share);
})";

std::string source_of(Program program) {
  const bool is_specialised = program == Program::fused;
  std::string source;
  for (const std::string_view part : {kNumbersSource, kLaunchSource, kTurningSource,
                                      is_specialised ? kFusedThreadSource : kThreadSource,
                                      is_specialised ? kFusedEntry : kRotationEntry})
    source += part;
  return source;
}

template <class Value>
Value queue_info(cl_command_queue queue, cl_command_queue_info what) {
  Value value{};
  check(clGetCommandQueueInfo(queue, what, sizeof(void*), &value, nullptr), "ask about the queue");
  return value;
}

Variant build(cl_command_queue queue, const std::string& source, const std::string& options) {
  auto* device = queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE);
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
  // A power of two, so that no team of the fused kernel lies across two groups.
  variant.group_size = std::bit_floor(std::min<std::size_t>(variant.group_size, kThreadsPerBlock));
  return variant;
}

}  // namespace
}  // namespace opencl
}  // namespace ropecheck

using namespace ropecheck::opencl;

struct ropecheck_opencl {
  Owned<cl_command_queue> queue;
  std::map<std::pair<Program, std::string>, Variant> variants;  ///< The string is build options.

  const Variant& variant_for(Program program, const ropecheck_rotation& r, int width) {
    const std::string options =
        "-cl-std=CL1.2 -DDTYPE=" + std::to_string(r.dtype) + " -DkWidth=" + std::to_string(width) +
        " -DkInterleaved=" + (r.pairing == ROPECHECK_INTERLEAVED ? "1" : "0");
    const std::pair key{program, options};
    if (!variants.contains(key))
      variants.emplace(key, build(queue.get(), source_of(program), options));
    return variants.at(key);
  }

  template <class AnyLaunch>
  void enqueue(const Variant& variant, const AnyLaunch& launch, Int threads,
               std::initializer_list<const void*> buffers) const {
    const auto& [kernel, group_size] = variant;
    cl_uint index = 0;
    check(clSetKernelArg(kernel.get(), index++, sizeof launch, &launch), "pass the launch");
    for (const void* buffer : buffers)
      check(clSetKernelArg(kernel.get(), index++, sizeof(void*), &buffer), "pass a buffer");
    const std::size_t items = (threads + group_size - 1) / group_size * group_size;
    check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, &group_size, 0,
                                 nullptr, nullptr),
          "launch the kernel");
  }

  void rotate(const ropecheck_rotation& r) {
    const Grid grid = grid_for(r, kMustAlign);
    enqueue(variant_for(Program::rotation, r, grid.width), grid.launch, grid.launch.threads,
            {r.planes, r.positions, r.q.input, r.q.output, r.k.input, r.k.output});
  }

  void norm_rotate_and_cache(const ropecheck_fused& f) {
    const ropecheck_rotation& r = *f.rotation;
    const FusedGrid grid = grid_for(f, kMustAlign);
    const Variant& variant = variant_for(Program::fused, r, grid.width);
    require(variant.group_size % grid.launch.team_size == 0,
            "the device's work-groups are too small for this head_dim");
    enqueue(variant, grid.launch, grid.launch.rotation.threads,
            {r.planes, r.positions, r.q.input, r.q.output, r.k.input, r.k.output, f.q_weight,
             f.k_weight, f.v, f.k_cache.data, f.v_cache.data, f.slots});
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

int ropecheck_opencl_fused(ropecheck_opencl* opencl, const ropecheck_fused* fused,
                           ropecheck_message* message) {
  return status_of(message, [&] {
    validate(fused);
    if (!is_empty(*fused->rotation)) opencl->norm_rotate_and_cache(*fused);
  });
}

void ropecheck_opencl_destroy(ropecheck_opencl* opencl) { delete opencl; }
