// From the keys of each type of layer, in whatever file they came, to a Model.
#pragma once

#include "reference/config/layer_config.hpp"

namespace ropecheck::config {

constexpr std::string_view kVision = "vision";

/// Those that --layer-type keeps. What was assumed and noted of them joins `remarks`.
std::vector<Layer> read_layers(std::vector<LayerConfig> readings, bool has_vision,
                               Remarks& remarks);

Model make_model(std::string model_type, std::vector<Layer> layers, Remarks remarks);

}  // namespace ropecheck::config
