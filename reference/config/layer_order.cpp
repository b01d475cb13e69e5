#include <algorithm>

#include "reference/config/layers.hpp"

namespace ropecheck {

std::string_view LayerOrder::type_of(Index layer) const {
  return layer >= 0 && layer < std::ssize(types) ? types[layer] : std::string_view{};
}

bool LayerOrder::has_rope(Index layer, std::string_view type) const {
  if (std::ranges::count(rotated, layer) > 0) return true;
  return std::ranges::count(unrotated, layer) + std::ranges::count(unrotated_types, type) == 0 &&
         (unrotated_interval == 0 || (layer + 1) % unrotated_interval != 0);
}

LayerOrder config::layer_order(const Tower& tower) {
  const auto& [config, type] = tower;
  constexpr Index kMostLayers = 1 << 16;
  LayerOrder order{.types = config.texts("layer_types"),
                   .unrotated_types = {"linear_attention", "mamba", "conv", "recurrent"}};
  const double count = config.number("num_hidden_layers").value_or(std::ssize(order.types));
  order.count = static_cast<Index>(std::clamp<double>(count, 0, kMostLayers));
  for (const char* key : {"no_rope_layers", "layer_rope_theta"}) {
    const std::vector<double> values = config.numbers(key);
    for (Index layer = 0; layer < std::ssize(values); ++layer) {
      if (values[layer] == 0) order.unrotated.push_back(layer);
    }
  }
  constexpr std::string_view kInterval = "no_rope_layer_interval";
  if (config.numbers("no_rope_layers").empty()) {
    const Section& holder = config.has(kInterval) ? config : type.row;
    order.unrotated_interval = holder.integer(kInterval, 1, kPositionLimit).value_or(0);
  }
  const Section parameters = config.section("rope_parameters");
  for (const std::string& key : parameters.keys()) {
    if (parameters.has_null(key) && !type.row.has("null_means_default"))
      order.unrotated_types.push_back(key);
  }
  if (type.row.has("rotates_only_sliding") && !config.has_null("sliding_window"))
    order.unrotated_types.emplace_back("full_attention");
  // Cohere 2's mixture of experts.
  if (config.number("prefix_dense_sliding_window_pattern") == 1) {
    const std::vector<std::string> mlps = config.texts("mlp_layer_types");
    for (Index layer = 0; layer < std::ssize(mlps); ++layer) {
      if (mlps[layer] == "dense") order.rotated.push_back(layer);
    }
  }
  return order;
}

}  // namespace ropecheck
