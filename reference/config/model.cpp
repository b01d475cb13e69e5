#include "reference/config/model.hpp"

#include "reference/config/params_json.hpp"
#include "reference/config/readings.hpp"
#include "reference/config/spec_parts.hpp"
#include "reference/config/unread_keys.hpp"

namespace ropecheck {
namespace config {
namespace {

/// A wrapper with no text_config must hold the language model's sizes itself, because its defaults
/// are not those of the wrapped type.
void account_for_flat_wrapper(const std::vector<Tower>& towers, const Overrides& overrides,
                              Remarks& remarks) {
  const auto& [config, type] = towers.back();
  if (towers.size() == 1 || towers[towers.size() - 2].config.path() != config.path()) return;
  if (!config.has("hidden_size") && !config.has("head_dim") && !overrides.head_dim) {
    throw InputError(fmt::format("{} is missing", config.path_of("text_config")));
  }
  remarks.note(
      "{} is missing, so the keys beside it are read as {}; transformers does that only "
      "for older types, such as qwen2_vl",
      config.path_of("text_config"), type.name);
}

Model read_root(const Section& root, Overrides overrides) {
  std::vector<Tower> towers = towers_to_text(root);
  const std::string type_name = towers.front().type.name;
  Remarks remarks;
  if (!root.has("model_type") && root.has("architectures") && !type_name.empty())
    remarks.assume("model_type", type_name, "from architectures");
  const auto vision = vision_tower(towers);
  const bool has_vision = vision && vision->type.known();
  if (vision && overrides.layer_type == kVision) {
    if (!has_vision) {
      throw InputError(
          fmt::format("{} is not of a type whose RoPE is known", vision->config.path()));
    }
    towers = {*vision};
  } else if (vision) {
    remarks.note("{} is not read{}", vision->config.path(),
                 has_vision ? ": it has a RoPE of its own (--layer-type vision)" : "");
  }
  const Tower& tower = towers.back();
  const bool is_vision = tower.type.row.has("is_vision");
  if (is_vision && overrides.layer_type == kVision) overrides.layer_type.reset();
  require_rope(tower, overrides);
  account_for_flat_wrapper(towers, overrides, remarks);

  std::vector<LayerConfig> readings;
  for (LayerKeys& layer : layers_with_rope(tower, remarks)) {
    tower.config.skip(base_key(layer));
    readings.push_back({tower.config, tower.type, std::move(layer), overrides, {}});
  }
  std::vector<Layer> layers = read_layers(std::move(readings), has_vision, remarks);
  if (is_vision) layers.front().type = kVision;
  if (const auto note = tower.type.row.text("note")) remarks.notes.push_back(*note);
  for (const Tower& outer : towers) note_outer_keys(outer.config, tower.config, remarks);
  refuse_unread_keys(tower, overrides, remarks);
  Model model = make_model(type_name, std::move(layers), std::move(remarks));
  model.order = layer_order(tower);
  return model;
}

}  // namespace
}  // namespace config

Model read_model(std::string_view config_json, const Overrides& overrides) {
  const Json root = parse_python_json(config_json, kConfigDepthLimit);
  require(root.is_object(), "a config must be a JSON object");
  config::ReadValues read;
  const config::Section keys(root, "", &read);
  return config::is_params_json(keys) ? config::read_params_json(keys, overrides)
                                      : config::read_root(keys, overrides);
}

}  // namespace ropecheck
