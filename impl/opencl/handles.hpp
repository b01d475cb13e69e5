#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace ropecheck::opencl {

inline void check(cl_int status, const char* action) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string("cannot ") + action + ": OpenCL error " +
                             std::to_string(status));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls one of the functions that return a handle and take a status last.
template <class Handle, class Create, class... Arguments>
Owned<Handle> created(const char* action, cl_int (*release)(Handle), Create create,
                      Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> handle(create(arguments..., &status), release);
  check(status, action);
  return handle;
}

}  // namespace ropecheck::opencl
