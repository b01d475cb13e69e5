// What every spec lowers to. The oracle, the bounds and the properties see only this.
#pragma once

#include <memory>
#include <vector>

#include "reference/spec.hpp"

namespace ropecheck {

/// A fraction of a full turn in units of 2^-128, so that wrapping arithmetic reduces an angle.
using Phase = __uint128_t;

struct Plane {
  int first = 0;  ///< The channel that holds x0 and y0.
  int second = 0;
  double frequency = 0;      ///< Radians per position, correctly rounded.
  double frequency_low = 0;  ///< What that rounding left over.
  Phase phase_step = 0;      ///< The same frequency in turns per position.
};

struct NormalForm {
  Spec spec;
  std::vector<Plane> planes;
};

/// Throws InputError for an invalid spec. Recent results are reused, as lowering takes up to 1 ms.
std::shared_ptr<const NormalForm> lower(const Spec& spec);

}  // namespace ropecheck
