#include "reference/config/model_types.hpp"

#include <json/json.h>

#include <sstream>

namespace ropecheck::config {
namespace {

void inherit(Json::Value& heir, const Json::Value& from) {
  for (const std::string& key : from.getMemberNames()) {
    if (key != "layers" && !heir.isMember(key)) heir[key] = from[key];
  }
}

/// One row for each name, with nothing left to look up elsewhere.
Json::Value expand(const Json::Value& compact) {
  Json::Value rows;
  for (const std::string& names : compact.getMemberNames()) {
    std::istringstream words(names);
    for (std::string name; words >> name;) rows[name] = compact[names];
  }
  for (Json::Value& row : rows) {
    if (row.isMember("like")) inherit(row, rows.get(row["like"].asString(), {}));
    if (!row.isMember("layers")) continue;
    for (Json::Value& layer : row["layers"]) inherit(layer, row);
  }
  return rows;
}

Section table() {
  static const Json::Value rows = expand(parse_object(model_types_json()));
  return {rows, ""};
}

}  // namespace

ModelType model_type(std::string_view name) { return {printable(name), table().section(name)}; }

std::vector<std::string> model_type_names() { return table().keys(); }

}  // namespace ropecheck::config
