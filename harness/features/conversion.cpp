// q and k, or k alone, come out in another type than they went in. An 8-bit output has a scale.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/scales.hpp"

namespace ropecheck {
namespace {

/// A kernel with a scale for each tensor has none for all.
std::optional<Conversion> output_in(const Declaration& d, DType dtype, double scale) {
  return Conversion{dtype, size_of(dtype) == 1 && !has_own_scales(d) ? scale : 1};
}

class ConversionFeature final : public Feature {
 public:
  ConversionFeature()
      : Feature({.name = "outputs of another type",
                 .noun = "an output of another type",
                 .part = FeaturePart::types,
                 .breaks = ConversionStep::kBreaks}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    if (plugin.output_dtypes != 0)
      d.outputs = members<OutputType>(plugin.output_dtypes, "output_dtypes");
    d.converts = choice<Converts>(plugin.converts, "converts");
  }
  void validate(const Declaration& d) const override {
    require(!d.outputs.empty(), "no dtype is declared");
    require(!is_declared(d) || d.in_place != InPlace::always,
            "output_dtypes needs a separate output");
    require(d.converts == Converts::qk || d.takes_k(), "converts is k, and the target takes no k");
    require(!is_declared(d) || gives(d, d.converts == Converts::k ? Product::k : Product::q),
            "output_dtypes names no output that is returned; the cache's types are cache_dtypes");
  }
  bool is_declared(const Declaration& d) const override {
    return d.outputs != DeclaredFeatures{}.outputs;
  }
  bool is_forced(const Declaration& d, DType dtype) const override {
    return std::ranges::none_of(d.outputs,
                                [&](OutputType type) { return resolved(type, dtype) == dtype; });
  }

  bool is_used(const Call& call) const override { return call.conversion.has_value(); }
  void remove(Call& call) const override { call.conversion.reset(); }

  Objection malformation(const Call& call) const override {
    if (!call.conversion) return std::nullopt;
    const auto [dtype, scale] = *call.conversion;
    if (dtype == call.dtype || call.operation != Operation::rotate ||
        !preserves(call, {Invariant::direction}) || call.storage.in_place) {
      return "an output must have another type than its input, in a forward call that is not in "
             "place";
    }
    if (size_of(dtype) == 1 ? !(scale >= 0x1p-12 && scale <= 0x1p12) : scale != 1) {
      return "an output's scale must be from 2^-12 to 2^12 for 8 bits, and else 1";
    }
    return std::nullopt;
  }

  Objection objection(const SentCall& sent) const override {
    const Declaration& d = sent.declaration;
    const Call& call = sent.call;
    if (call.conversion && call.conversion->scale != 1 && has_own_scales(d))
      return "the target has a scale for each tensor, and no output_scale";
    const DType output = call.conversion ? call.conversion->dtype : call.dtype;
    const auto gives_it = [&](OutputType type) { return resolved(type, call.dtype) == output; };
    if (std::ranges::any_of(d.outputs, gives_it)) return std::nullopt;
    return fmt::format("an output in {} is not declared", name(output));
  }

  std::string describe(const Call& call) const override {
    const auto [dtype, scale] = call.conversion.value();
    return fmt::format("output in {}{}", name(dtype),
                       scale == 1 ? "" : fmt::format(" with scale {}", scale));
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const auto& [d, spec, scale, call, needs_distinct_angles] = drawn;
    std::vector<DType> types;
    for (const OutputType type : d.outputs) {
      if (resolved(type, call.dtype) != call.dtype) types.push_back(resolved(type, call.dtype));
    }
    if (types.empty()) return just(call);
    const auto outputs =
        rc::gen::apply(std::bind_front(&output_in, std::cref(d)), elementOf(types), scale_values());
    return either(is_forced(d, call.dtype) ? 100 : 30, with(call, &Call::conversion, outputs),
                  call);
  }

  std::vector<Simplification> simplifications(const Call&) const override {
    return {[](Call& call) { call.conversion.reset(); },
            [](Call& call) { call.conversion->scale = 1; }};
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    const DType dtype = resolved(d.outputs[bits % d.outputs.size()], call.dtype);
    call.conversion = output_in(d, dtype, scale_from(bits >> 32U));
    if (dtype == call.dtype) remove(call);
  }

  std::shared_ptr<const Step> step(const Declaration& d, const Call& call,
                                   Product product) const override {
    const bool converts =
        product == Product::k || (product == Product::q && d.converts == Converts::qk);
    if (!call.conversion || !converts) return {};
    const auto [dtype, scale] = *call.conversion;
    return std::make_shared<ConversionStep>(
        Conversion{dtype, scale * static_factor(d, call, product, dtype)});
  }
  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (sent.call.conversion) operands.scalars[Scalar::output_scale] = sent.call.conversion->scale;
  }
};

}  // namespace

const Feature& conversion_feature() {
  static const ConversionFeature feature;
  return feature;
}

}  // namespace ropecheck
