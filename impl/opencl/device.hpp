// The device that the OpenCL targets run on: the first GPU, or else the first device.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "impl/opencl/handles.hpp"
#include "impl/ropecheck_kernels.h"

namespace ropecheck::opencl {

inline cl_device_id first_device() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &count) != CL_SUCCESS) count = 0;
  for (const cl_device_type type :
       std::array<cl_device_type, 2>{CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL}) {
    for (cl_uint i = 0; i < count && i < platforms.size(); ++i) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platforms.at(i), type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  throw std::runtime_error("there is no OpenCL device; on Debian, pocl-opencl-icd provides one");
}

struct Device {
  cl_device_id id = first_device();
  Owned<cl_context> context = created("make a context", clReleaseContext, clCreateContext, nullptr,
                                      1U, &id, nullptr, nullptr);
  Owned<cl_command_queue> queue =
      created("make a queue", clReleaseCommandQueue, clCreateCommandQueue, context.get(), id, 0U);
  ropecheck_opencl* kernel = nullptr;

  template <class Value>
  Value info(cl_device_info what) const {
    Value value{};
    check(clGetDeviceInfo(id, what, sizeof value, &value, nullptr), "ask about the device");
    return value;
  }
};

/// The device is set up once, and lasts as long as the worker.
inline Device* device = nullptr;

/// Sets up the device, and adds to the declaration what depends on it. With no device, it exits.
inline const ropecheck_plugin* open_device(const ropecheck_plugin& declared) try {
  static ropecheck_plugin plugin = declared;
  device = new Device;
  ropecheck_message message{};
  if (ropecheck_opencl_create(device->queue.get(), &device->kernel, &message) != ROPECHECK_OK)
    throw std::runtime_error(message.text);
  if ((device->info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0)
    plugin.precision = "strict,flush=true";
  static const auto name = device->info<std::array<char, 1024>>(CL_DEVICE_NAME);
  plugin.versions = name.data();
  return &plugin;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::_Exit(2);
}

}  // namespace ropecheck::opencl
