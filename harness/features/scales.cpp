#include "harness/features/scales.hpp"

#include <fmt/core.h>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

constexpr Index kScaleSteps = 4096;

double scale_of(Index step, Index exponent) {
  return std::ldexp(1 + static_cast<double>(step) / kScaleSteps, static_cast<int>(exponent));
}

bool takes_scale(const Declaration& d, StaticScale scale) {
  return std::ranges::count(d.scales, scale) > 0;
}

bool has_eight_bits(const std::vector<OutputType>& types) {
  return std::ranges::any_of(
      types, [](OutputType type) { return size_of(resolved(type, DType::f32)) == 1; });
}

/// The product that k_scale belongs to.
Product scaled_keys(const Declaration& d) {
  return d.writes_cache() ? Product::k_cache : Product::k;
}

/// As the kernel is handed it, for a product in 8 bits.
double static_scale(const Declaration& d, const Call& call, Product product) {
  if (product == Product::q) return takes_scale(d, StaticScale::q) ? call.scales.q : 1;
  if (product != scaled_keys(d) && product != Product::v_cache) return 1;
  if (takes_scale(d, StaticScale::kv)) return call.scales.k;
  if (product == Product::v_cache) return takes_scale(d, StaticScale::v) ? call.scales.v : 1;
  return takes_scale(d, StaticScale::k) ? call.scales.k : 1;
}

void validate_static_scales(const Declaration& d) {
  const bool of_keys =
      has_eight_bits(d.writes_cache() ? d.cache_dtypes : d.outputs) && gives(d, scaled_keys(d));
  const bool of_values = of_keys && gives(d, Product::v_cache);
  require(
      !takes_scale(d, StaticScale::q) || (has_eight_bits(d.outputs) && d.converts == Converts::qk),
      "q_scale scales a q in 8 bits; declare e4m3 or e5m2 in output_dtypes");
  require(!takes_scale(d, StaticScale::k) || of_keys,
          fmt::format("k_scale scales a k in 8 bits; declare e4m3 or e5m2 in {}",
                      d.writes_cache() ? "cache_dtypes" : "output_dtypes"));
  require(of_values || !(takes_scale(d, StaticScale::v) || takes_scale(d, StaticScale::kv)),
          "v_scale and kv_scale scale a V that is cached in 8 bits; take v, and declare e4m3 or "
          "e5m2 in cache_dtypes");
  require(!takes_scale(d, StaticScale::kv) ||
              !(takes_scale(d, StaticScale::k) || takes_scale(d, StaticScale::v)),
          "kv_scale stands for k_scale and v_scale; take it or them");
  require(d.scale_mode != ScaleMode::divide || !d.scales.empty(),
          "scale_mode divide needs q_scale, k_scale or v_scale; output_scale always multiplies");
}

void validate_dynamic_scales(const Declaration& d) {
  if (d.scale_mode != ScaleMode::dynamic) {
    const FusedDeclaration unset;
    return require(
        d.scale_group == 0 && !d.scale_power_of_two && d.scale_floor == unset.scale_floor,
        "scale_group, scale_power_of_two and scale_floor need scale_mode dynamic");
  }
  require(d.scales.empty(),
          "under scale_mode dynamic no scale is handed in; write q_scales, k_scales and v_scales");
  require(has_eight_bits(d.outputs) || has_eight_bits(d.cache_dtypes),
          "scale_mode dynamic needs e4m3 or e5m2 in output_dtypes or cache_dtypes");
  require(
      !d.writes_cache() || !gives(d, Product::k) || !has_eight_bits(d.outputs),
      "dynamic scales of k belong to the cache or to its output, not to both; declare returns q");
  require(d.nope.empty() || d.nope_outputs == NopeOutputs::joined || !has_eight_bits(d.outputs),
          "dynamic scales need whole heads; declare nope_outputs joined");
  require(d.scale_group == 0 || keeps_planes_in_place(d),
          "scale_group needs a pairing that leaves each plane in its channels");
  require(d.scale_group >= 0 && d.scale_floor > 0 && d.scale_floor <= 1,
          "scale_group cannot be negative, and scale_floor must be above 0 and at most 1");
}

class ScalesFeature final : public Feature {
 public:
  ScalesFeature()
      : Feature({.name = "static scales",
                 .noun = "static scales",
                 .refusal = "static scales are not declared",
                 .part = FeaturePart::contents,
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.scales = members<StaticScale>(plugin.scales, "scales");
    d.scale_mode = choice<ScaleMode>(plugin.scale_mode, "scale_mode");
    d.scale_group = plugin.scale_group;
    d.scale_power_of_two = plugin.scale_power_of_two != 0;
    if (plugin.scale_floor != 0) d.scale_floor = plugin.scale_floor;
  }
  void validate(const Declaration& d) const override {
    validate_dynamic_scales(d);
    validate_static_scales(d);
  }
  bool is_declared(const Declaration& d) const override { return !d.scales.empty(); }

  bool is_used(const Call& call) const override { return call.scales != Scales{}; }
  void remove(Call& call) const override { call.scales = {}; }

  Objection malformation(const Call& call) const override {
    for (const double scale : {call.scales.q, call.scales.k, call.scales.v}) {
      if (!(scale >= 0x1p-12 && scale <= 0x1p12)) return "a scale must be from 2^-12 to 2^12";
    }
    return std::nullopt;
  }

  std::string describe(const Call& call) const override {
    std::string text = "scales";
    for (const auto& [tensor, scale] :
         {std::pair{"q", call.scales.q}, {"k", call.scales.k}, {"v", call.scales.v}})
      text += scale == 1 ? "" : fmt::format(" {} {}", tensor, scale);
    return text;
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    if (preserves(drawn.declaration, drawn.call, {Invariant::dtype})) return just(drawn.call);
    return with(drawn.call, &Call::scales,
                construct<Scales>(scale_values(), scale_values(), scale_values()));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    for (const auto member : {&Scales::q, &Scales::k, &Scales::v})
      all.emplace_back([member](Call& simpler) { simpler.scales.*member = 1; });
    return all;
  }

  void mutate(const Declaration&, std::uint64_t bits, Call& call) const override {
    call.scales.*std::array{&Scales::q, &Scales::k, &Scales::v}.at(bits % 3) =
        scale_from(bits >> 32U);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    const auto& [d, spec, call] = sent;
    if (!is_declared(d)) return;
    for (const auto& [scalar, product] : {std::pair{Scalar::q_scale, Product::q},
                                          {Scalar::k_scale, scaled_keys(d)},
                                          {Scalar::v_scale, Product::v_cache}}) {
      if (size_of(dtype_of(d, call, product)) == 1)
        operands.scalars[scalar] = static_scale(d, call, product);
    }
  }
};

}  // namespace

const Feature& scales_feature() {
  static const ScalesFeature feature;
  return feature;
}

rc::Gen<double> scale_values() {
  using namespace gens;
  return either(
      85, rc::gen::apply(&scale_of, either(75, between(0, kScaleSteps - 1), 0), between(-6, 6)), 1);
}

double scale_from(std::uint64_t bits) {
  return scale_of(static_cast<Index>(bits % kScaleSteps),
                  static_cast<Index>(bits / kScaleSteps % 13) - 6);
}

double static_factor(const Declaration& d, const Call& call, Product product, DType dtype) {
  const double scale = size_of(dtype) == 1 ? static_scale(d, call, product) : 1;
  return d.scale_mode == ScaleMode::divide ? 1 / scale : scale;
}

std::optional<DynamicScaling> dynamic_scaling(const Declaration& d, const Call& call,
                                              Product product) {
  if (d.scale_mode != ScaleMode::dynamic || size_of(dtype_of(d, call, product)) != 1)
    return std::nullopt;
  return DynamicScaling{d.scale_group, d.scale_power_of_two, d.scale_floor};
}

}  // namespace ropecheck
