// The scales of results in 8 bits: static ones that a kernel is handed, or dynamic ones that it
// picks.
#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/products.hpp"
#include "harness/cases/scale.hpp"
#include "reference/dynamic_scales.hpp"

namespace ropecheck {

/// Each is an f32, as kernels take it, from 1/64 to 128.
rc::Gen<double> scale_values();
double scale_from(std::uint64_t bits);

inline bool has_own_scales(const Declaration& d) {
  return !d.scales.empty() || d.scale_mode == ScaleMode::dynamic;
}

/// What its static scale multiplies a product of this type by.
double static_factor(const Declaration& d, const Call& call, Product product, DType dtype);

/// Nothing unless the kernel picks the scales of this product.
std::optional<DynamicScaling> dynamic_scaling(const Declaration& d, const Call& call,
                                              Product product);

}  // namespace ropecheck
