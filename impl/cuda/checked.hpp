#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace ropecheck::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace ropecheck::cuda
