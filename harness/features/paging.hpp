// k and V are written to a paged cache.
#pragma once

#include "harness/cases/cache_geometry.hpp"
#include "harness/cases/products.hpp"
#include "harness/cases/traits.hpp"

namespace ropecheck {

Index block_size_of(const Declaration& d, const Call& call);

/// The slot of each token.
std::vector<Index> slots_of(const Declaration& d, const Call& call);

/// Of k_cache or v_cache, and of the dynamic scales that go with it.
CacheGeometry geometry_of(const SentCall& sent, Product product);
CacheGeometry geometry_of_scales(const SentCall& sent, Product product, Index groups);

/// Whether a token with this slot has its part of the product.
bool is_due(const Declaration& d, Product product, Index slot);

}  // namespace ropecheck
