// The choices that a file seldom states, because its model type implies them.
#pragma once

#include "reference/config/layer_config.hpp"

namespace ropecheck::config {

template <Named Enum>
Enum convention(const LayerConfig& source, std::string_view key, Enum usual) {
  const auto text = source.layer.defaults.text(key);
  return text ? parse_name<Enum>(*text, key) : usual;
}

template <Named Enum>
Enum assume(LayerConfig& source, std::string_view key, Enum value) {
  const ModelType& type = source.type;
  if (type.known()) {
    source.remarks.assume(key, name(value), "the convention of " + type.name);
  } else {
    source.remarks.guess(
        key, name(value),
        fmt::format("model_type {} is unknown", type.name.empty() ? "(none)" : type.name));
  }
  return value;
}

/// For a choice that few models make otherwise, so that only the exceptions are worth a line.
template <Named Enum>
Enum assume_if_unusual(LayerConfig& source, std::string_view key, Enum value) {
  return value == Enum{} ? value : assume(source, key, value);
}

}  // namespace ropecheck::config
