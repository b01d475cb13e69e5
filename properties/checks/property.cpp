#include "properties/checks/property.hpp"

namespace ropecheck {

extern const Property kReference, kOrthogonality, kComposition, kDisplacement, kKvCacheOffset,
    kPairing, kSpectrum, kInverse, kPassThrough, kIndependence, kStrides, kMemory, kHistory,
    kRounding, kRejection;

std::span<const Property* const> all_properties() {
  static constexpr std::array kAll{&kReference,     &kOrthogonality, &kComposition, &kDisplacement,
                                   &kKvCacheOffset, &kPairing,       &kSpectrum,    &kInverse,
                                   &kPassThrough,   &kIndependence,  &kStrides,     &kMemory,
                                   &kHistory,       &kRounding,      &kRejection};
  return kAll;
}

const Property& find_property(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Property* property : all_properties()) {
    if (property->name == name) return *property;
    known.push_back(property->name);
  }
  throw_unknown("property", name, known);
}

}  // namespace ropecheck
