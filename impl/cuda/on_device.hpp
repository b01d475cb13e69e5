// What the CUDA targets share. They are given device memory, as anyone's CUDA plug-in is.
#pragma once

#include <stdexcept>
#include <vector>

#include "impl/cuda/checked.hpp"
#include "impl/kernels/adapter.hpp"

namespace ropecheck::cuda {

inline std::vector<double> fetched(const ropecheck_tensor& tensor) {
  std::vector<double> values(tensor.shape[0]);
  check(cudaMemcpy(values.data(), tensor.data, values.size() * sizeof(double),
                   cudaMemcpyDeviceToHost),
        "read the frequencies");
  return values;
}

/// The call's rotation. Its planes are on the device, until this is next called.
inline ropecheck_rotation rotation_on_device(const ropecheck_call& call) {
  // The most that a spec can have.
  constexpr std::size_t kMostPlanes = 8192;
  static void* const on_device = [] {
    void* memory = nullptr;
    check(cudaMalloc(&memory, kMostPlanes * sizeof(ropecheck_plane)), "allocate the planes");
    return memory;
  }();
  const auto planes = kernels::planes_of(*call.spec, fetched(*call.frequencies).data(),
                                         fetched(*call.frequencies_low).data());
  if (planes.size() > kMostPlanes) throw std::invalid_argument("too many planes");
  auto* stream = static_cast<cudaStream_t>(call.stream);
  check(cudaMemcpyAsync(on_device, planes.data(), planes.size() * sizeof(ropecheck_plane),
                        cudaMemcpyHostToDevice, stream),
        "write the planes");
  check(cudaStreamSynchronize(stream), "write the planes");
  return kernels::rotation_of(call, static_cast<const ropecheck_plane*>(on_device));
}

inline ropecheck_plugin declared_on_device(ropecheck_plugin plugin) {
  plugin.device = ROPECHECK_DEVICE_CUDA;
  plugin.prepare = [](ropecheck_message* message) {
    const cudaError_t status = cudaFree(nullptr);  // It starts the runtime.
    return status == cudaSuccess
               ? int{ROPECHECK_OK}
               : ropecheck_say(message, ROPECHECK_ERROR, cudaGetErrorString(status));
  };
  return plugin;
}

}  // namespace ropecheck::cuda
