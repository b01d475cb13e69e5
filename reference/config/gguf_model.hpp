// What llama.cpp makes of the keys and tensors of a GGUF file.
#pragma once

#include "reference/config/model.hpp"
#include "reference/io/json.hpp"

namespace ropecheck::config {

/// `header` is from parse_gguf. Throws InputError.
Model read_gguf_model(const Json& header, const Overrides& overrides);

}  // namespace ropecheck::config
