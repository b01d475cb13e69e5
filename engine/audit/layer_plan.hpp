// Which rotation a config asks of each layer that is watched.
#pragma once

#include "engine/audit/layer_judge.hpp"
#include "reference/config/model.hpp"

namespace ropecheck::audit {

struct LayerPlan {
  std::vector<JudgedLayer> layers;
  std::vector<Layer> types;
  std::vector<std::string> problems;  ///< One for each reason that some layers cannot be judged.
  std::vector<std::string> caveats;
};

/// Scenarios are of text, so the model's specs lose their axes.
LayerPlan plan_layers(const WatchedModel& watched, Model& model);

/// Just the layer of a saved case. Throws InputError.
LayerPlan plan_layer(const WatchedModel& watched, const Reproducer& saved);

}  // namespace ropecheck::audit
