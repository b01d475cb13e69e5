#pragma once

#include <string>

#include "properties/core/declaration.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {

/// `source` is a config.json, the folder that holds one, or else a preset. Throws InputError.
Model load_model(const std::string& source, const Overrides& overrides = {});

/// The declaration, fixed to one layer's spec. Throws InputError if the target does not take it.
Declaration narrowed(const Declaration& declaration, const Layer& layer);

/// Where the target declares another reading of a schedule than the model's, or fewer positions.
std::vector<std::string> differences(const Declaration& declaration, const Model& model);

}  // namespace ropecheck
