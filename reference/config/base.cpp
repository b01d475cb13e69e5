#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

constexpr double kUsualBase = 10000;
constexpr auto kSpellings =
    name_list("rope_theta", "rotary_emb_base", "rotary_embedding_base", "rope_embedding_base");

/// In order of precedence.
std::vector<Place> places_of_base(const LayerConfig& source) {
  const LayerKeys& layer = source.layer;
  std::vector<Place> places = source.in_blocks("rope_theta");
  const std::string own_key = base_key(layer);
  const bool wins = layer.defaults.has("base_key_wins") && !layer.keyed;
  places.insert(wins ? places.begin() : places.end(), {source.config, own_key});
  // Where each type of layer has its own key, the usual spellings belong to another type.
  if (layer.defaults.has("name")) return places;
  for (const std::string_view key : kSpellings) {
    if (key != own_key) places.push_back({source.config, std::string(key)});
  }
  if (source.config.has_section("attn_config")) {
    places.push_back({source.config.section("attn_config"), "rope_theta"});
  }
  return places;
}

bool transformers_reads(const Place& place, const LayerConfig& source) {
  for (const Section& block : source.layer.blocks) {
    if (place.section.path() == block.path()) return true;
  }
  const bool default_block_wins =
      source.layer.blocks.empty() && source.block_with("rope_theta").has("rope_theta");
  return !default_block_wins && place.section.path() == source.config.path() &&
         place.key == base_key(source.layer);
}

}  // namespace

std::string base_key(const LayerKeys& layer) {
  return layer.defaults.text("base_key").value_or("rope_theta");
}

double read_base(LayerConfig& source) {
  const std::vector<Place> places = places_of_base(source);
  if (source.overrides.base) {
    for (const Place& place : places) place.section.skip(place.key);
    if (source.layer.defaults.has("rope_ratio")) source.config.skip("rope_ratio");
    return *source.overrides.base;
  }
  const double standard = source.default_of("rope_theta").value_or(kUsualBase);
  if (const auto given = source.first_given(places)) {
    if (given->value < 1 || given->value > kBaseLimit) {
      throw InputError(fmt::format("{}; it must be from 1 to {}", given->quote(), kBaseLimit));
    }
    if (source.type.in_transformers() && given->value != standard &&
        !transformers_reads(given->place, source)) {
      source.remarks.note("{} is followed; transformers ignores it and uses {}", given->quote(),
                          standard);
    }
    return given->value;
  }
  if (source.layer.defaults.has("rope_ratio") && source.config.has("rope_ratio")) {
    if (source.config.text("_name_or_path").value_or("").find("chatglm2") != std::string::npos) {
      throw InputError(
          fmt::format("cannot follow {}: ChatGLM2 divides its positions by it; say so in "
                      "rope_scaling, and give "
                      "--base",
                      source.config.quote("rope_ratio")));
    }
    const double base = standard * source.config.number("rope_ratio").value_or(1);
    source.remarks.assume(
        "base", base, fmt::format("{} x rope_ratio, as in vLLM and from ChatGLM3 on", standard));
    return base;
  }
  source.remarks.assume(
      "base", standard,
      source.type.known() ? source.default_origin() : "the usual value; --base changes it");
  return standard;
}

}  // namespace ropecheck::config
