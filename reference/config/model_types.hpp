// What a config.json leaves unsaid because its model_type implies it. model_types.json has a row
// for each type, and docs/configs.md lists the fields of a row.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reference/config/section.hpp"

namespace ropecheck::config {

struct ModelType {
  std::string name;
  Section row;  ///< Empty for an unknown type.

  bool known() const { return !row.empty(); }
  /// Whether it makes sense to say what transformers would do.
  bool in_transformers() const { return known() && !row.has("remote_code"); }
};

ModelType model_type(std::string_view name);
std::vector<std::string> model_type_names();

/// The text of model_types.json, which the build embeds.
std::string_view model_types_json();

}  // namespace ropecheck::config
