#include "reference/spec.hpp"

#include <fmt/core.h>

namespace ropecheck {

void validate(const Spec& spec) {
  if (spec.head_dim < 2 || spec.head_dim > kHeadDimLimit) {
    throw InputError(
        fmt::format("head_dim is {}; it must be from 2 to {}", spec.head_dim, kHeadDimLimit));
  }
  if (spec.rotary_dim < 2 || spec.rotary_dim > spec.head_dim || spec.rotary_dim % 2 != 0) {
    throw InputError(fmt::format("rotary_dim is {}; it must be even and from 2 to head_dim ({})",
                                 spec.rotary_dim, spec.head_dim));
  }
  if (!(spec.base >= 1 && spec.base <= kBaseLimit)) {
    throw InputError(fmt::format("base is {}; it must be from 1 to {}", spec.base, kBaseLimit));
  }
}

}  // namespace ropecheck
