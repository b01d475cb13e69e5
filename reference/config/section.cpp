#include "reference/config/section.hpp"

#include <fmt/core.h>
#include <json/json.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <sstream>

#include "reference/config/model.hpp"

namespace ropecheck::config {
namespace {

constexpr std::size_t kQuoteLimit = 120;

std::string shown(const Json::Value& value) {
  if (value.isNumeric()) return fmt::format("{}", value.asDouble());
  Json::StreamWriterBuilder writer;
  writer["indentation"] = "";
  writer["useSpecialFloats"] = true;
  writer["precision"] = 15;
  return printable(Json::writeString(writer, value));
}

void expect(bool holds, const Json::Value& value, const std::string& path, std::string_view what) {
  if (!holds) throw InputError(fmt::format("{} is {}; it must be {}", path, shown(value), what));
}

double to_number(const Json::Value& value, const std::string& path) {
  expect(value.isNumeric() && std::isfinite(value.asDouble()), value, path, "a finite number");
  return value.asDouble();
}

std::int64_t to_integer(const Json::Value& value, const std::string& path, std::int64_t least,
                        std::int64_t most) {
  expect(value.isInt64() && value.asInt64() >= least && value.asInt64() <= most, value, path,
         fmt::format("a whole number from {} to {}", least, most));
  return value.asInt64();
}

std::string to_text(const Json::Value& value, const std::string& path) {
  expect(value.isString(), value, path, "a string");
  return value.asString();
}

/// jsoncpp reports each error as "* Line 1, Column 2", with its cause indented on the next line.
std::string first_error(const std::string& report) {
  std::istringstream lines(report);
  std::string place;
  std::string cause;
  std::getline(lines.ignore(2), place);
  std::getline(lines >> std::ws, cause);
  return fmt::format("{}: {}", place, printable(cause));
}

}  // namespace

Json::Value parse_object(std::string_view json) {
  if (json.empty()) throw InputError("not JSON: the file is empty");
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  builder["strictRoot"] = false;
  builder["skipBom"] = true;
  builder["allowSpecialFloats"] = true;  // Python writes Infinity and NaN.
  builder["stackLimit"] = kConfigDepthLimit;
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  Json::Value root;
  std::string report;
  try {
    if (!reader->parse(json.data(), json.data() + json.size(), &root, &report)) {
      throw InputError("not JSON in UTF-8: " + first_error(report));
    }
  } catch (const Json::RuntimeError&) {
    throw InputError(fmt::format("values are nested more than {} deep", kConfigDepthLimit));
  }
  if (!root.isObject()) throw InputError("a config must be a JSON object");
  return root;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text.substr(0, kQuoteLimit)) {
    const auto byte = static_cast<unsigned char>(c);
    result += byte >= ' ' && byte <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return text.size() > kQuoteLimit ? result + "..." : result;
}

Section::Section(const Json::Value& object, std::string path, ReadValues* read)
    : object_(&object), path_(std::move(path)), read_(read) {
  expect(object.isObject() || object.isNull(), object, path_, "an object");
}

const Json::Value& Section::find(std::string_view key) const {
  const Json::Value* value = object_ ? object_->find(key.data(), key.data() + key.size()) : nullptr;
  return value ? *value : Json::Value::nullSingleton();
}

const Json::Value& Section::take(std::string_view key) const {
  const Json::Value& value = find(key);
  if (read_) read_->insert(&value);
  return value;
}

std::string Section::path_of(std::string_view key) const {
  return path_.empty() ? printable(key) : fmt::format("{}.{}", path_, printable(key));
}

std::string Section::quote(std::string_view key) const {
  return fmt::format("{} = {}", path_of(key), shown(find(key)));
}

bool Section::empty() const {
  return std::ranges::none_of(keys(), [&](const std::string& key) { return has(key); });
}

bool Section::has(std::string_view key) const { return !find(key).isNull(); }
bool Section::has_list(std::string_view key) const { return find(key).isArray(); }
bool Section::has_section(std::string_view key) const { return find(key).isObject(); }

bool Section::has_null(std::string_view key) const {
  return !has(key) && &find(key) != &Json::Value::nullSingleton();
}

bool Section::agrees_with(const Section& other, std::string_view key) const {
  return find(key) == other.find(key);
}

std::vector<std::string> Section::keys() const {
  return object_ ? object_->getMemberNames() : std::vector<std::string>{};
}

std::vector<std::string> Section::unread_keys() const {
  std::vector<std::string> unread = keys();
  std::erase_if(unread, [&](const std::string& key) {
    return !has(key) || !read_ || read_->contains(&find(key));
  });
  return unread;
}

std::optional<double> Section::number(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return to_number(take(key), path_of(key));
}

std::optional<std::int64_t> Section::integer(std::string_view key, std::int64_t least,
                                             std::int64_t most) const {
  if (!has(key)) return std::nullopt;
  return to_integer(take(key), path_of(key), least, most);
}

std::optional<bool> Section::flag(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  expect(find(key).isBool(), find(key), path_of(key), "true or false");
  return take(key).asBool();
}

std::optional<std::string> Section::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return to_text(take(key), path_of(key));
}

Section Section::section(std::string_view key) const { return {take(key), path_of(key), read_}; }

template <class Convert>
auto Section::list(std::string_view key, Convert convert) const {
  const Json::Value& values = take(key);
  const std::string path = path_of(key);
  expect(values.isArray() || values.isNull(), values, path, "a list");
  std::vector<decltype(convert(values, path))> result;
  for (const Json::Value& value : values) {
    result.push_back(convert(value, fmt::format("{}[{}]", path, result.size())));
  }
  return result;
}

std::vector<double> Section::numbers(std::string_view key) const { return list(key, to_number); }
std::vector<std::string> Section::texts(std::string_view key) const { return list(key, to_text); }

std::vector<int> Section::integers(std::string_view key, int most) const {
  return list(key, [&](const Json::Value& value, const std::string& path) {
    return static_cast<int>(to_integer(value, path, 0, most));
  });
}

std::vector<Section> Section::sections(std::string_view key) const {
  return list(key, [&](const Json::Value& value, const std::string& path) {
    return Section(value, path, read_);
  });
}

}  // namespace ropecheck::config
