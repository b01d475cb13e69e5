// The results of a call, and what each is made of.
#pragma once

#include "harness/cases/declaration.hpp"

namespace ropecheck {

/// The first four are also the inputs. Under attention, q is its result.
NAMED_ENUM(Product, q, k, v, gate, k_cache, v_cache);

constexpr bool is_cached(Product product) {
  return product == Product::k_cache || product == Product::v_cache;
}

inline bool gives(const Declaration& d, Product product) {
  switch (product) {
    case Product::q:
      return d.returns != Returns::nothing;
    case Product::k:
      return d.takes_k() && d.returns == Returns::qk && !d.attends();
    case Product::v:
      return d.takes_v() && !d.writes_cache() && !d.attends();
    case Product::gate:
      return d.gate;
    case Product::k_cache:
      return d.writes_cache();
    case Product::v_cache:
      return d.writes_cache() && d.takes_v();
  }
  return false;
}

inline Product source_of(const Declaration& d, Product product) {
  if (product == Product::k_cache) return d.takes_k() ? Product::k : Product::q;
  return product == Product::v_cache ? Product::v : product;
}

/// The product that shows what became of q, k or V: its own output, or else its cache.
inline Product showing(const Declaration& d, Product source) {
  if (gives(d, source) || !d.writes_cache()) return source;
  return source == Product::v ? Product::v_cache : Product::k_cache;
}

inline bool is_rotated(const Declaration& d, Product product) {
  return source_of(d, product) == Product::q || source_of(d, product) == Product::k;
}

}  // namespace ropecheck
