// The fields of the features that a fused kernel has. Choices are in the order of the C header's
// constants. Such a feature applies to every call of a target that declares it, so a call holds
// only its parameters, and their defaults suit every target.
#pragma once

#include "reference/fields.hpp"
#include "reference/steps/norm.hpp"

namespace ropecheck {

/// The types of DType, and then `data`, which is the input's.
NAMED_ENUM(OutputType, f64, f32, f16, bf16, e4m3, e5m2, data);

constexpr DType resolved(OutputType type, DType data) {
  return type == OutputType::data ? data : static_cast<DType>(type);
}

struct NormParameters {
  double eps = 1e-6;  ///< Unless the target has its own.
  /// Of the weights and biases that are not given. Under 0 they change nothing.
  std::uint64_t seed = 0;
  std::vector<double> q_weight;
  std::vector<double> k_weight;
  std::vector<double> q_bias;
  std::vector<double> k_bias;

  bool operator==(const NormParameters&) const = default;
};

struct Paging {
  Index block_size = 0;    ///< 0: the least that the target declares, or else 4.
  Index spare_blocks = 0;  ///< After the last one that is written.
  Index gap = 0;           ///< Added to the stride of a block, in units of the alignment.

  bool operator==(const Paging&) const = default;
};

struct Scales {
  double q = 1;
  double k = 1;
  double v = 1;

  bool operator==(const Scales&) const = default;
};

struct FusedCall {
  NormParameters norm;
  Paging paging;
  /// [batch, tokens], with -1 for padding. Empty: the tokens fill the cache from its start.
  std::vector<Index> slots;
  /// By default the data's, if that is declared, and else the first that is.
  std::optional<DType> cache_dtype;
  Scales scales;

  bool operator==(const FusedCall&) const = default;
};

NAMED_ENUM(Norms, qk, q, k);
NAMED_ENUM(CacheLayout, none, nhd, hnd, flat, tiled, mla, shuffled);
NAMED_ENUM(Addressing, slots, block_table);
NAMED_ENUM(PaddingSlots, none, skip_write, skip_k, skip_token);
NAMED_ENUM(Returns, qk, q, nothing);
/// `kv` is one scale for both.
NAMED_ENUM(StaticScale, q, k, v, kv);
NAMED_ENUM(ScaleMode, multiply, divide, dynamic);
NAMED_ENUM(Packed, none, qkv, q_gate);
NAMED_ENUM(Nope, q, k);
NAMED_ENUM(NopeOutputs, joined, separate, none);
NAMED_ENUM(Computes, rotation, attention);

struct FusedDeclaration {
  // GCC 12 warns falsely of an aggregate base that has a list as a default.
  FusedDeclaration() : cache_dtypes{OutputType::data} {}

  NormKind norm = NormKind::none;
  NormWeight norm_weight = NormWeight::w;
  NormOrder norm_order = NormOrder::before;
  Norms norms = Norms::qk;
  bool norm_bias = false;
  bool f32_weights = false;
  double eps = 0;  ///< 0: it varies.

  CacheLayout cache_layout = CacheLayout::none;
  Addressing cache_addressing = Addressing::slots;
  PaddingSlots padding_slots = PaddingSlots::none;
  Returns returns = Returns::qk;
  std::vector<int> block_sizes;
  std::vector<OutputType> cache_dtypes;

  std::vector<StaticScale> scales;
  ScaleMode scale_mode = ScaleMode::multiply;
  Index scale_group = 0;
  bool scale_power_of_two = false;
  double scale_floor = 1e-4;

  bool gate = false;
  Packed packed = Packed::none;
  std::vector<Nope> nope;
  NopeOutputs nope_outputs = NopeOutputs::joined;
  bool shared_key = false;

  Computes kind = Computes::rotation;

  bool is_fused() const { return *this != FusedDeclaration(); }
  bool writes_cache() const { return cache_layout != CacheLayout::none; }
  bool attends() const { return kind == Computes::attention; }

  bool operator==(const FusedDeclaration&) const = default;
};

JSON_FIELDS(NormParameters, IF_SET(eps, seed, q_weight, k_weight, q_bias, k_bias));
JSON_FIELDS(Paging, IF_SET(block_size, spare_blocks, gap));
JSON_FIELDS(Scales, IF_SET(q, k, v));
JSON_FIELDS(FusedCall, IF_SET(norm, paging, slots, cache_dtype, scales));
JSON_FIELDS(FusedDeclaration,
            IF_SET(norm, norm_weight, norm_order, norms, norm_bias, f32_weights, eps, cache_layout,
                   cache_addressing, padding_slots, returns, block_sizes, cache_dtypes, scales,
                   scale_mode, scale_group, scale_power_of_two, scale_floor, gate, packed, nope,
                   nope_outputs, shared_key, kind));

}  // namespace ropecheck
