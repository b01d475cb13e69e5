#include "properties/sweep/derived.hpp"

#include "properties/sweep/stretches.hpp"
#include "reference/bounds.hpp"

namespace ropecheck {

Derived derive(const Spec& spec, Index context, const Precision& precision, DType dtype,
               Delivery delivery, double budget) {
  std::optional<Bounds> bounds;
  const auto worst_at = [&](Index position) {
    const Index length = settled_length(spec, position + 1);
    if (!bounds || bounds->form().length != length)
      bounds.emplace(Oracle(spec, length), precision, dtype, delivery);
    ErrorSources worst;
    for (int plane = 0; plane < spec.planes(); ++plane) {
      const ErrorSources sources = bounds->sources(plane, position);
      if (sources.total() > worst.total()) worst = sources;
    }
    return worst;
  };

  Derived derived{.safe_context = context, .floor = unit_roundoff(dtype)};
  for (const Stretch& stretch : stretches_of(context)) {
    derived.stretches.push_back({stretch, worst_at(stretch.end - 1)});
    if (derived.safe_context < context || derived.stretches.back().sources.total() <= budget)
      continue;
    Index safe = stretch.begin;
    for (Index over = stretch.end - 1; safe < over;) {
      const Index middle = (safe + over) / 2;
      worst_at(middle).total() <= budget ? safe = middle + 1 : over = middle;
    }
    derived.safe_context = safe;
  }
  return derived;
}

}  // namespace ropecheck
