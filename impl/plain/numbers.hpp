// Narrow types simulated in double. Written apart from reference/, so that the two check each
// other.
#pragma once

#include <cstdint>

#include "impl/ropecheck.h"

namespace ropecheck::plain {

/// One of ROPECHECK_F64 to ROPECHECK_E5M2. The 8-bit types can be written but not read.
using Type = std::uint32_t;

/// The gap between neighbouring values of `type` around `value`.
double spacing(Type type, double value);

/// To nearest, ties to even.
double rounded(Type type, double value);
/// Toward zero.
double truncated(Type type, double value);
/// Within the finite values.
double saturated(Type type, double value);
/// Zero in place of a subnormal.
double flushed(Type type, double value);

double read(Type type, const void* element);
void write(Type type, void* element, double value);

}  // namespace ropecheck::plain
