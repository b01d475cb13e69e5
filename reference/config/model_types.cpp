#include "reference/config/model_types.hpp"

#include <sstream>

#include "reference/config/model.hpp"

namespace ropecheck::config {
namespace {

void inherit(Json& heir, const Json& from) {
  for (const auto& item : from.items()) {
    if (item.key() != "layers" && !heir.contains(item.key())) heir[item.key()] = item.value();
  }
}

/// One row for each name, with nothing left to look up elsewhere.
Json expand(const Json& compact) {
  std::map<std::string, Json> rows;
  for (const auto& item : compact.items()) {
    std::istringstream words(item.key());
    for (std::string name; words >> name;) rows[name] = item.value();
  }
  for (auto& [name, row] : rows) {
    if (row.contains("like")) inherit(row, rows.at(row["like"]));
    if (!row.contains("layers")) continue;
    for (Json& layer : row["layers"]) inherit(layer, row);
  }
  return rows;
}

Section table() {
  static const Json rows = expand(parse_python_json(model_types_json(), kConfigDepthLimit));
  return {rows, ""};
}

std::string letters_and_digits(std::string_view text) {
  std::string kept;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) kept += static_cast<char>(std::tolower(c));
  }
  return kept;
}

}  // namespace

ModelType model_type(std::string_view name) { return {excerpt(name), table().section(name)}; }

ModelType model_type_of_class(std::string_view class_name, bool is_wrapper) {
  std::size_t end = class_name.rfind("For");
  for (const std::string_view head : {"Model", "LMHeadModel"}) {
    if (class_name.ends_with(head)) end = class_name.size() - head.size();
  }
  const std::string family = letters_and_digits(class_name.substr(0, end));
  for (const std::string& name : model_type_names()) {
    if (letters_and_digits(name) != family) continue;
    // Gemma3ForCausalLM is the language model alone.
    const ModelType text = model_type(name + "_text");
    return !is_wrapper && class_name.ends_with("ForCausalLM") && text.known() ? text
                                                                              : model_type(name);
  }
  return {};
}

Json gguf_architecture(const std::string& name) {
  static const Json rows = expand(parse_python_json(gguf_architectures_json(), kConfigDepthLimit));
  return rows.value(name, Json());
}

std::vector<std::string> model_type_names() { return table().keys(); }

}  // namespace ropecheck::config
