// The params.json of Meta, Mistral, DeepSeek and ExecuTorch.
#pragma once

#include "reference/config/model.hpp"
#include "reference/config/section.hpp"

namespace ropecheck::config {

bool is_params_json(const Section& keys);

Model read_params_json(const Section& params, const Overrides& overrides);

}  // namespace ropecheck::config
