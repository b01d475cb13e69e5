#pragma once

#include <map>

#include "harness/cases/products.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// Whole heads, wherever the kernel left them: what it wrote only to a paged cache is gathered from
/// there. After an append, `k` and `v` are all that the target holds. A session puts planes in
/// their input channels, whatever the pairing.
struct Output {
  Tensor q;
  Tensor k;
  Tensor v;
  /// The settled length that applied to the call.
  Index length = 0;
  Tensor gate;
  /// The whole memory of each paged cache.
  Tensor k_cache;
  Tensor v_cache;
  /// Dynamic ones. Those of a cache are its whole memory too.
  std::map<Product, Tensor> scales;

  /// q and k together, as they were sent.
  Tensor rotated() const { return k.shape().heads == 0 ? q : concatenate(q, k, Dimension::heads); }

  static auto member_for(Product product) {
    return std::array{&Output::q,    &Output::k,       &Output::v,
                      &Output::gate, &Output::k_cache, &Output::v_cache}
        .at(static_cast<std::size_t>(product));
  }
  Tensor& operator[](Product product) { return this->*member_for(product); }
  const Tensor& operator[](Product product) const { return this->*member_for(product); }
};

}  // namespace ropecheck
