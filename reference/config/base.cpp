#include "reference/config/base.hpp"

namespace ropecheck::config {
namespace {

constexpr double kUsualBase = 10000;
constexpr auto kSpellings =
    name_list("rope_theta", "rotary_emb_base", "rotary_embedding_base", "rope_embedding_base");

/// In order of precedence.
std::vector<Place> places_of_base(const Reading& reading) {
  const LayerKeys& layer = reading.layer;
  std::vector<Place> places = reading.in_blocks("rope_theta");
  const std::string own_key = base_key(layer);
  const bool wins = layer.defaults.has("base_key_wins") && !layer.keyed;
  places.insert(wins ? places.begin() : places.end(), {reading.config, own_key});
  // Where each type of layer has its own key, the usual spellings belong to another type.
  if (layer.defaults.has("name")) return places;
  for (const std::string_view key : kSpellings) {
    if (key != own_key) places.push_back({reading.config, std::string(key)});
  }
  if (reading.config.has_section("attn_config")) {
    places.push_back({reading.config.section("attn_config"), "rope_theta"});
  }
  return places;
}

bool transformers_reads(const Place& place, const Reading& reading) {
  for (const Section& block : reading.layer.blocks) {
    if (place.section.path() == block.path()) return true;
  }
  const bool default_block_wins =
      reading.layer.blocks.empty() && reading.block_with("rope_theta").has("rope_theta");
  return !default_block_wins && place.section.path() == reading.config.path() &&
         place.key == base_key(reading.layer);
}

}  // namespace

std::string base_key(const LayerKeys& layer) {
  return layer.defaults.text("base_key").value_or("rope_theta");
}

double read_base(Reading& reading) {
  const std::vector<Place> places = places_of_base(reading);
  if (reading.overrides.base) {
    for (const Place& place : places) place.section.skip(place.key);
    return *reading.overrides.base;
  }
  const double standard = reading.default_of("rope_theta").value_or(kUsualBase);
  if (const auto given = reading.first_given(places)) {
    if (given->value < 1 || given->value > kBaseLimit) {
      throw InputError(fmt::format("{}; it must be from 1 to {}", given->quote(), kBaseLimit));
    }
    if (reading.type.in_transformers() && given->value != standard &&
        !transformers_reads(given->place, reading)) {
      reading.remarks.note("{} is followed; transformers ignores it and uses {}", given->quote(),
                           standard);
    }
    return given->value;
  }
  if (reading.layer.defaults.has("rope_ratio") && reading.config.has("rope_ratio")) {
    const double base = standard * reading.config.number("rope_ratio").value_or(1);
    reading.remarks.assume("base", base, fmt::format("{} x rope_ratio, as in vLLM", standard));
    return base;
  }
  reading.remarks.assume(
      "base", standard,
      reading.type.known() ? reading.default_origin() : "the usual value; --base changes it");
  return standard;
}

}  // namespace ropecheck::config
