// Finds the language model, or the vision encoder, in a config that may wrap several models.
#pragma once

#include <optional>
#include <vector>

#include "reference/config/model.hpp"
#include "reference/config/model_types.hpp"

namespace ropecheck::config {

struct Tower {
  Section config;
  ModelType type;
};

/// From the root inwards: the last one is the language model.
std::vector<Tower> towers_to_text(const Section& root);

/// The `vision_config` of one of these, whose type is unknown unless its RoPE can be read.
std::optional<Tower> vision_tower(const std::vector<Tower>& towers);

/// Throws InputError if the tower has no RoPE, or one that no Spec describes.
void require_rope(const Tower& tower, const Overrides& overrides);

/// Whether a key's name suggests that it bears on the rotation.
bool concerns_rope(std::string_view key);

}  // namespace ropecheck::config
