#include "properties/support/property.hpp"

#include <algorithm>

namespace ropecheck {

// NOLINTBEGIN(readability-redundant-declaration): only in a unity build.
extern const Property kReference, kOrthogonality, kComposition, kDisplacement, kKvCacheOffset,
    kPairing, kSpectrum, kInverse, kPassThrough, kIndependence, kStrides, kMemory, kHistory,
    kRounding, kRejection, kNormScaling, kCacheWrite, kSharding;
// NOLINTEND(readability-redundant-declaration)

Invariants Property::needs_of(const Declaration& declaration) const {
  const bool is_restated = restated.check != nullptr && declaration.is_fused() &&
                           (restated.applies == nullptr || restated.applies(declaration));
  return is_restated ? restated.needs : needs;
}

void Property::run(Session& session, const Case& c) const {
  const bool holds_as_stated =
      restated.check == nullptr || std::ranges::all_of(c.calls, [&](const Call& call) {
        return preserves(session.declaration(), call, needs);
      });
  (holds_as_stated ? check : restated.check)(session, c);
}

Objection Property::why_not(const Declaration& declaration) const {
  const auto kept = [&](DType dtype) {
    return can_preserve(declaration, dtype, needs_of(declaration)) &&
           (!profile.gaussian_sample || size_of(dtype) == 2);
  };
  if (Objection found = uses ? kind_of(declaration).why_not(*uses) : std::nullopt) return found;
  if (Objection found = inapplicable != nullptr ? inapplicable(declaration) : std::nullopt)
    return found;
  if (std::ranges::any_of(declaration.dtypes, kept)) return std::nullopt;
  for (const DType dtype : declaration.dtypes) {
    if (const Feature* feature = obstacle_to(declaration, dtype, needs_of(declaration)))
      return std::string(feature->info().obstacle);
  }
  return "no 16-bit dtype is declared";
}

Objection Property::why_not(const Declaration& declaration, const Case& c) const {
  const std::string own(name);
  const bool scripted = c.is_script();
  if (scripted && profile.script == Script::none) {
    return "the case has cache operations, which " + own + " does not judge";
  }
  if (c.calls.size() > 1 && !scripted && !profile.several_calls) {
    return "the case has several calls, and " + own + " judges one";
  }
  for (const Feature* feature : all_features()) {
    const auto has_it = [&](const Call& call) { return feature->is_used(call); };
    if (feature->info().breaks.overlaps(needs_of(declaration)) &&
        std::ranges::any_of(c.calls, has_it))
      return "the case has " + std::string(feature->info().noun) + ", which " + own +
             " does not judge";
  }
  return std::nullopt;
}

std::span<const Property* const> all_properties() {
  static constexpr std::array kAll{
      &kReference, &kOrthogonality, &kComposition, &kDisplacement, &kKvCacheOffset, &kPairing,
      &kSpectrum,  &kInverse,       &kPassThrough, &kIndependence, &kStrides,       &kMemory,
      &kHistory,   &kRounding,      &kRejection,   &kNormScaling,  &kCacheWrite,    &kSharding};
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
