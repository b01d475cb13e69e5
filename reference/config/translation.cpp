#include "reference/config/translation.hpp"

#include <algorithm>

#include "reference/config/readings.hpp"
#include "reference/config/unread_keys.hpp"

namespace ropecheck::config {

Model read_translation(Translation&& translation, const Section& original,
                       const Overrides& overrides) {
  auto& [model_type, conventions, layers, remarks] = translation;
  if (layers.size() == 2 && layers.front().second == layers.back().second) layers.pop_back();
  if (layers.size() == 1) layers.front().first = kAllLayers;
  if (!conventions.is_null()) conventions["remote_code"] = true;
  const ModelType type{excerpt(model_type), {conventions, ""}};
  std::vector<LayerConfig> readings;
  for (const auto& [layer_type, keys] : layers) {
    const Section config(keys, "");
    LayerKeys layer{.type = layer_type, .defaults = type.row};
    if (config.has("rope_parameters")) layer.blocks = {config.section("rope_parameters")};
    readings.push_back({config, type, std::move(layer), overrides, {}});
  }
  refuse_unread_keys({original, type}, overrides, remarks);
  std::vector<Layer> read = read_layers(std::move(readings), false, remarks);
  Model model = make_model(type.name, std::move(read), std::move(remarks));
  model.may_be_permuted = type.row.flag("permuted").value_or(false);
  return model;
}

Json llama3_parameters(double factor, double high_freq_factor) {
  return {{"rope_type", "llama3"},
          {"factor", factor},
          {"low_freq_factor", 1},
          {"high_freq_factor", high_freq_factor},
          {kOriginalLength, 8192}};
}

}  // namespace ropecheck::config
