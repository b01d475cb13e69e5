// The cache has another type than the data, as an 8-bit one has.
#include <fmt/core.h>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/scales.hpp"

namespace ropecheck {
namespace {

bool caches_in(const Declaration& d, DType cached, DType data) {
  return std::ranges::any_of(d.cache_dtypes,
                             [&](OutputType type) { return resolved(type, data) == cached; });
}

std::optional<DType> unless_the_data(OutputType type, DType data) {
  return resolved(type, data) == data ? std::nullopt : std::optional(resolved(type, data));
}

class CacheTypeFeature final : public Feature {
 public:
  CacheTypeFeature()
      : Feature({.name = "a cache of another type",
                 .noun = "a cache of another type",
                 .part = FeaturePart::types,
                 .breaks = ConversionStep::kBreaks,
                 .obstacle = "it needs results of the input's type, and the cache has another",
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    if (plugin.cache_dtypes != 0)
      d.cache_dtypes = members<OutputType>(plugin.cache_dtypes, "cache_dtypes");
  }
  void validate(const Declaration& d) const override {
    require(!d.cache_dtypes.empty(), "cache_dtypes needs a value, or must be left out");
  }
  bool is_declared(const Declaration& d) const override {
    return d.cache_dtypes != FusedDeclaration().cache_dtypes;
  }
  bool is_forced(const Declaration& d, DType dtype) const override {
    return !caches_in(d, dtype, dtype);
  }

  bool is_used(const Call& call) const override { return call.cache_dtype.has_value(); }
  void remove(Call& call) const override { call.cache_dtype.reset(); }

  Objection objection(const SentCall& sent) const override {
    const std::optional<DType> cached = sent.call.cache_dtype;
    if (!cached || caches_in(sent.declaration, *cached, sent.call.dtype)) return std::nullopt;
    return fmt::format("a cache in {} is not declared", name(*cached));
  }

  std::string describe(const Call& call) const override {
    return fmt::format("cache in {}", name(call.cache_dtype.value()));
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    return gens::with(drawn.call, &Call::cache_dtype,
                      gens::map(gens::elementOf(drawn.declaration.cache_dtypes),
                                [data = drawn.call.dtype](OutputType type) {
                                  return unless_the_data(type, data);
                                }));
  }
  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    call.cache_dtype = unless_the_data(d.cache_dtypes[bits % d.cache_dtypes.size()], call.dtype);
  }

  std::shared_ptr<const Step> step(const Declaration& d, const Call& call,
                                   Product product) const override {
    if (!is_cached(product)) return {};
    const DType dtype = call.cache_dtype.value_or(
        is_forced(d, call.dtype) ? resolved(d.cache_dtypes.front(), call.dtype) : call.dtype);
    if (dtype == call.dtype) return {};
    return std::make_shared<ConversionStep>(
        Conversion{dtype, static_factor(d, call, product, dtype)});
  }
};

}  // namespace

const Feature& cache_type_feature() {
  static const CacheTypeFeature feature;
  return feature;
}

}  // namespace ropecheck
