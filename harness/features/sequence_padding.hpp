#pragma once

#include "harness/cases/case.hpp"

namespace ropecheck {

/// Fills the tokens that pad the call's sequences with NaN, so that nothing is asked of them.
void blank_padding(const Call& call, Tensor& tensor);

}  // namespace ropecheck
