#include "harness/features/norm.hpp"

#include <fmt/core.h>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

/// The usual two, the extremes of public models, and one that matters to heads of any size.
constexpr std::array kEpsilons{1e-6, 1e-6, 1e-5, 1e-5, 1e-12, 1e-4, 1e-2};

/// From -1 to 1. Each list of a call has its own `stream`.
double drawn_parameter(std::uint64_t seed, std::uint64_t stream, Index channel) {
  return static_cast<double>(mix(mix(seed, stream), channel) >> 11U) * 0x1p-52 - 1;
}

/// From 1/2 to 2, and now and then negative.
double drawn_factor(std::uint64_t seed, std::uint64_t stream, Index channel) {
  const double size = 1.25 + 0.75 * drawn_parameter(seed, stream, channel);
  return drawn_parameter(seed, stream + 4, channel) < -0.8 ? -size : size;
}

std::function<double(Index)> given_or(const std::vector<double>& given, DType dtype,
                                      std::function<double(Index)> drawn) {
  if (!given.empty()) return [given](Index channel) { return given[channel % given.size()]; };
  const DType held = dtype == DType::f64 ? DType::f32 : dtype;
  return [held, drawn = std::move(drawn)](Index channel) { return round_to(held, drawn(channel)); };
}

Index norm_size(const SentCall& sent, Product source) {
  const Index heads = source == Product::q ? sent.call.q_heads : sent.call.k_heads;
  return sent.spec.head_dim * (sent.declaration.norm == NormKind::rms_token ? heads : 1);
}

class NormFeature final : public Feature {
 public:
  NormFeature()
      : Feature({.name = "a norm's weights and eps",
                 .noun = "a norm",
                 .refusal = "no norm is declared",
                 .part = FeaturePart::types,
                 .breaks = NormStep::kBreaks,
                 .obstacle = "it holds of a rotation alone, and the target norms too",
                 .is_specialised = true,
                 .goes_with_attention = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.norm = choice<NormKind>(plugin.norm, "norm");
    d.norm_weight = choice<NormWeight>(plugin.norm_weight, "norm_weight");
    d.norm_order = choice<NormOrder>(plugin.norm_order, "norm_order");
    d.norms = choice<Norms>(plugin.norms, "norms");
    d.norm_bias = plugin.norm_bias != 0;
    d.f32_weights = plugin.f32_weights != 0;
    d.eps = plugin.eps;
  }
  void validate(const Declaration& d) const override {
    const auto details = [](const FusedDeclaration& f) {
      return std::tie(f.norm_weight, f.norm_order, f.norms, f.norm_bias, f.f32_weights, f.eps);
    };
    require(is_declared(d) || details(d) == details(FusedDeclaration()),
            "norm_weight, norm_order, norms, a bias, f32_weights and eps describe a norm; declare "
            "norm as rms, rms_token or layer");
    require(!d.norm_bias || d.norm == NormKind::layer,
            "only a LayerNorm has a bias; declare norm layer");
    require(d.norms != Norms::k || d.takes_k(), "norms is k, and the target takes no k");
    require(d.eps >= 0 && d.eps <= 1, "eps must be from 0 to 1");
    require(d.norm_order == NormOrder::before || keeps_planes_in_place(d),
            "a norm after the rotation needs a pairing that leaves each plane in its channels");
  }
  bool is_declared(const Declaration& d) const override { return d.norm != NormKind::none; }
  bool is_forced(const Declaration& d, DType) const override { return is_declared(d); }

  bool is_used(const Call& call) const override { return call.norm != NormParameters{}; }
  void remove(Call& call) const override { call.norm = {}; }

  Objection malformation(const Call& call) const override {
    const NormParameters& norm = call.norm;
    if (!(norm.eps >= 0 && norm.eps <= 1)) return "eps must be from 0 to 1";
    for (const auto* list : {&norm.q_weight, &norm.k_weight, &norm.q_bias, &norm.k_bias}) {
      if (!std::ranges::all_of(*list, [](double value) { return std::isfinite(value); }))
        return "weights and biases must be finite";
    }
    return std::nullopt;
  }

  std::string describe(const Call& call) const override {
    const bool is_given = !call.norm.q_weight.empty() || !call.norm.k_weight.empty();
    const char* weights = is_given ? "given" : (call.norm.seed == 0 ? "neutral" : "random");
    return call.norm.eps == NormParameters{}.eps
               ? fmt::format("{} weights", weights)
               : fmt::format("{} weights, eps {}", weights, call.norm.eps);
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const auto eps = drawn.declaration.eps == 0 ? elementOf(kEpsilons) : just(NormParameters{}.eps);
    return with(drawn.call, &Call::norm, construct<NormParameters>(eps, seeds()));
  }

  std::vector<Simplification> simplifications(const Call&) const override {
    return {[](Call& call) { call.norm = {}; }, [](Call& call) { call.norm = {call.norm.eps}; },
            [](Call& call) { call.norm.eps = NormParameters{}.eps; }};
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    call.norm = {d.eps == 0 ? kEpsilons.at(bits % kEpsilons.size()) : call.norm.eps, bits >> 32U};
  }

  std::shared_ptr<const Step> step(const Declaration& d, const Call& call,
                                   Product product) const override {
    const std::optional<Norm> norm = norm_of(d, call, source_of(d, product));
    return norm ? std::make_shared<NormStep>(*norm) : nullptr;
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    for (const auto& [source, weight, bias] :
         {std::tuple{Product::q, Operand::q_weight, Operand::q_bias},
          {Product::k, Operand::k_weight, Operand::k_bias}}) {
      const std::optional<Norm> norm = norm_of(sent.declaration, sent.call, source);
      if (!norm || !sent.call.carries_data() || norm_size(sent, source) == 0) continue;
      operands.scalars[Scalar::eps] = norm->eps;
      for (const auto& [operand, value] : {std::pair{weight, norm->weight}, {bias, norm->bias}}) {
        if (!value) continue;
        Tensor& vector =
            operands.vectors[operand] = {norm->weight_dtype, {1, 1, 1, norm_size(sent, source)}};
        for (Index i = 0; i < vector.shape().channels; ++i) vector.set(0, i, value(i));
      }
    }
  }
};

}  // namespace

const Feature& norm_feature() {
  static const NormFeature feature;
  return feature;
}

std::optional<Norm> norm_of(const FusedDeclaration& d, const Call& call, Product source) {
  const bool is_q = source == Product::q;
  if (d.norm == NormKind::none || (!is_q && source != Product::k) ||
      d.norms == (is_q ? Norms::k : Norms::q))
    return std::nullopt;
  const NormParameters& own = call.norm;
  Norm norm{d.norm, d.norm_weight, d.norm_order, d.eps != 0 ? d.eps : own.eps,
            d.f32_weights ? DType::f32 : call.dtype};
  const std::uint64_t stream = is_q ? 0 : 1;
  if (d.norm_weight != NormWeight::none) {
    const double added = d.norm_weight == NormWeight::one_plus_w ? 1 : 0;
    norm.weight = given_or(is_q ? own.q_weight : own.k_weight, norm.weight_dtype,
                           [=, seed = own.seed](Index channel) {
                             return (seed == 0 ? 1 : drawn_factor(seed, stream, channel)) - added;
                           });
  }
  if (d.norm_bias) {
    norm.bias = given_or(is_q ? own.q_bias : own.k_bias, norm.weight_dtype,
                         [=, seed = own.seed](Index channel) {
                           return seed == 0 ? 0 : drawn_parameter(seed, stream + 2, channel) / 2;
                         });
  }
  return norm;
}

}  // namespace ropecheck
