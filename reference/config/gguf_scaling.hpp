// A GGUF file's scaling keys and factor tensors, as the `rope_parameters` of a config.
#pragma once

#include "reference/config/translation.hpp"

namespace ropecheck::config {

struct GgufKeys {
  Section file;
  std::string architecture;
  Section row;  ///< Of gguf_architectures.json.

  std::string key(std::string_view name) const { return architecture + "." + std::string(name); }
  std::optional<double> number(std::string_view name) const { return file.number(key(name)); }
  std::optional<std::int64_t> size(std::string_view name) const {
    return file.integer(key(name), 0, kPositionLimit);
  }
};

/// Of the layers that see the whole context, which have this base and so many planes.
Json gguf_scaling(const GgufKeys& keys, double base, std::int64_t planes, Remarks& remarks);

}  // namespace ropecheck::config
