// A correct kernel for each way of rounding a norm, and for each way of fusing.
#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct StagedNorm : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.precision = "f32,recipe=pow,norm=staged";
    plugin.norm_weight = ROPECHECK_WEIGHT_ONE_PLUS_W;
  }
  Roundings roundings() const override { return {.result = dtype()}; }
};

struct EagerNorm : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.precision = "framework,recipe=pow";
  }
  Type arithmetic_type() const override { return dtype(); }
  Roundings roundings() const override { return {.products = dtype(), .result = dtype()}; }
};

struct NarrowNorm : EagerNorm {
  static void declare(ropecheck_plugin& plugin) {
    EagerNorm::declare(plugin);
    plugin.precision = "framework,recipe=pow,norm=narrow";
  }
  Roundings roundings() const override { return {dtype(), dtype(), dtype()}; }
};

/// The kernel, with more declared.
template <class K, void (*kMore)(ropecheck_plugin&)>
struct Declared : K {
  static void declare(ropecheck_plugin& plugin) {
    K::declare(plugin);
    kMore(plugin);
  }
};

void across_heads(ropecheck_plugin& plugin) {
  plugin.norm = ROPECHECK_NORM_RMS_TOKEN;
  plugin.tensors = ROPECHECK_QKV;
  plugin.packed = ROPECHECK_PACKED_QKV;
  plugin.in_place = ROPECHECK_IN_PLACE_ALWAYS;
}

void layer_norm(ropecheck_plugin& plugin) {
  plugin.norm = ROPECHECK_NORM_LAYER;
  plugin.norm_bias = 1;
  plugin.f32_weights = 1;
  plugin.norms = ROPECHECK_NORMS_K;
}

void norm_last(ropecheck_plugin& plugin) { plugin.norm_order = ROPECHECK_NORM_AFTER; }

void with_norm(ropecheck_plugin& plugin) { plugin.norm = ROPECHECK_NORM_RMS; }

void by_block_table(ropecheck_plugin& plugin) {
  plugin.cache_layout = ROPECHECK_CACHE_HND;
  plugin.cache_addressing = ROPECHECK_BY_BLOCK_TABLE;
  plugin.padding_slots = ROPECHECK_PADDING_NONE;
  plugin.returns = ROPECHECK_RETURNS_Q;
}

void tiled(ropecheck_plugin& plugin) {
  plugin.cache_layout = ROPECHECK_CACHE_TILED;
  plugin.padding_slots = ROPECHECK_PADDING_SKIP_K;
}

void shuffled(ropecheck_plugin& plugin) {
  plugin.layout = ROPECHECK_BSHD;
  plugin.cache_layout = ROPECHECK_CACHE_SHUFFLED;
  plugin.padding_slots = ROPECHECK_PADDING_SKIP_TOKEN;
}

void key_alone_by_groups(ropecheck_plugin& plugin) {
  plugin.tensors = ROPECHECK_Q;
  plugin.output_dtypes = 0;
  plugin.returns = ROPECHECK_RETURNS_NOTHING;
  plugin.cache_layout = ROPECHECK_CACHE_FLAT;
  plugin.norm = ROPECHECK_NORM_RMS;
  plugin.norm_weight = ROPECHECK_WEIGHT_NONE;
  plugin.scale_group = 32;
  plugin.scale_power_of_two = 1;
}

void parts_apart(ropecheck_plugin& plugin) {
  plugin.returns = ROPECHECK_RETURNS_QK;
  plugin.cache_layout = ROPECHECK_CACHE_NONE;
  plugin.padding_slots = ROPECHECK_PADDING_NONE;
  plugin.cache_dtypes = 0;
  plugin.nope_outputs = ROPECHECK_NOPE_SEPARATE;
}

const bool kNormed =
    add_plain<ForEveryModel<NormingKernel>>("norm-wide",
                                            "RMSNorm in f32, with only the result rounded") &&
    add_plain<StagedNorm>("norm-staged", "RMSNorm with 1 + w, rounded before the rotation") &&
    add_plain<EagerNorm>("norm-eager", "RMSNorm with each product in the data's type") &&
    add_plain<NarrowNorm>("norm-narrow", "RMSNorm with its statistics in the data's type too") &&
    add_plain<Declared<NormingKernel, across_heads>>(
        "norm-token", "one norm for all heads, in place in a packed QKV") &&
    add_plain<Declared<NormingKernel, layer_norm>>("norm-layer",
                                                   "LayerNorm of k, with f32 weights and a bias") &&
    add_plain<Declared<EagerNorm, norm_last>>("norm-last", "RMSNorm after the rotation") &&
    add_plain<GatedKernel>("gated", "RMSNorm, and a gate beside each head of q");

const bool kPaged =
    add_plain<Declared<ServingKernel, with_norm>>("paged",
                                                  "norm, rotation and a write to an NHD cache") &&
    add_plain<Declared<ServingKernel, by_block_table>>("block-table",
                                                       "an HND cache, through a block table") &&
    add_plain<Declared<QuantisingServingKernel, tiled>>(
        "paged-fp8", "a tiled cache in 8 bits, with static scales") &&
    add_plain<Declared<ServingKernel, shuffled>>(
        "shuffled", "a shuffled cache, and padding that is skipped whole") &&
    add_plain<DynamicServingKernel>("dynamic-scales",
                                    "q and the cache in 8 bits, with a scale for each head") &&
    add_plain<Declared<DynamicServingKernel, key_alone_by_groups>>(
        "group-scales", "one tensor, cached with a power of two for each 32 channels") &&
    add_plain<ForEveryModel<LatentKernel>>("mla", "MLA's parts joined, in q and in the cache") &&
    add_plain<Declared<LatentKernel, parts_apart>>("mla-apart",
                                                   "MLA's parts scaled, and returned apart");

const bool kAttending = add_plain<Attention>("attention", "causal attention with RoPE inside") &&
                        add_plain<Declared<CachingAttention, with_norm>>(
                            "attention-cache", "attention with a norm and its own KV cache");

}  // namespace
}  // namespace ropecheck::plain
