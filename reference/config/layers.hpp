// Which types of layer a tower has, and where the RoPE parameters of each are.
#pragma once

#include <string>
#include <vector>

#include "reference/config/remarks.hpp"
#include "reference/config/tower.hpp"

namespace ropecheck::config {

constexpr std::string_view kAllLayers = "default";

struct LayerKeys {
  std::string type;
  /// The file's `rope_scaling` and `rope_parameters` for this type, the one that wins first.
  std::vector<Section> blocks;
  /// The row of the model type, or of this type of layer within it.
  Section defaults;
  /// Whether the file has a block under this type's name.
  bool keyed = false;
};

/// At least one. The layers that have no RoPE get a note.
std::vector<LayerKeys> layers_with_rope(const Tower& tower, Remarks& remarks);

LayerOrder layer_order(const Tower& tower);

}  // namespace ropecheck::config
