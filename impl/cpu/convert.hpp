// Between a row of stored elements and the type that it is computed in, for the calls whose
// tensors differ in type.
#pragma once

#include <span>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {

/// `step` counts elements. The source has 16 bits or more.
template <class Real>
void widen(Element element, const void* source, Index step, std::span<Real> values);

/// Rounds each value * scale once, to nearest even. The 8-bit types saturate.
template <class Real>
void narrow(Element element, std::span<const Real> values, Real scale, void* destination,
            Index step);

}  // namespace ropecheck::cpu
