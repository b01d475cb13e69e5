// Between a row of stored elements and the type that it is computed in, for the calls whose
// tensors differ in type.
#pragma once

#include <span>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {

/// `step` counts elements. The source has 16 bits or more.
void widen(Element element, const void* source, Index step, std::span<float> values);
void widen(Element element, const void* source, Index step, std::span<double> values);

/// Rounds each value * scale once, to nearest even. The 8-bit types saturate.
void narrow(Element element, std::span<const float> values, float scale, void* destination,
            Index step);
void narrow(Element element, std::span<const double> values, double scale, void* destination,
            Index step);

}  // namespace ropecheck::cpu
