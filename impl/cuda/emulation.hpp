#pragma once

#include "impl/ropecheck_kernels.h"

namespace ropecheck::cuda {

/// ropecheck_cuda_fused, run on the host and on the host's memory.
int emulate_fused(const ropecheck_fused* fused, ropecheck_message* message);

}  // namespace ropecheck::cuda
