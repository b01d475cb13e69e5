// What a config.json leaves unsaid because its model_type implies it. model_types.json has a row
// for each type, and model_types.md lists the fields of a row.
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
/// From an entry of `architectures`, such as "MiniCPM3ForCausalLM". Nameless if it is unknown.
ModelType model_type_of_class(std::string_view class_name, bool is_wrapper);
std::vector<std::string> model_type_names();

/// The row of gguf_architectures.json, which says what llama.cpp does. Null if there is none.
Json gguf_architecture(const std::string& name);

// The text of each table, which the build embeds.
std::string_view model_types_json();
std::string_view gguf_architectures_json();

}  // namespace ropecheck::config
