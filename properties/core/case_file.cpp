#include "properties/core/case_file.hpp"

#include <fmt/core.h>

#include "properties/core/admission.hpp"
#include "properties/core/files.hpp"
#include "properties/core/inputs.hpp"
#include "properties/core/schema.hpp"

namespace ropecheck {
namespace {

constexpr std::string_view kFormat = "ropecheck-case";
constexpr int kVersion = 1;
constexpr int kDepthLimit = 32;

Json parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDepthLimit) throw InputError("it is nested more than 32 deep");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(
        fmt::format("it is not valid UTF-8 JSON: {:.200}", message.substr(message.find("] ") + 2)));
  }
}

}  // namespace

std::string format_case_file(const Reproducer& reproducer, int indent) {
  Json json{{"format", kFormat}, {"version", kVersion}};
  Json rest = to_json_value(reproducer);
  json.get_ref<Json::object_t&>().reserve(json.size() + rest.size());
  for (const auto& item : rest.items()) json[item.key()] = std::move(item.value());
  return dump(json, indent) + "\n";
}

Reproducer parse_case_file(std::string_view text) {
  Json json = parse(text);
  if (!json.is_object() || json["format"] != kFormat) {
    throw InputError(fmt::format(R"(it has no "format": "{}")", kFormat));
  }
  if (json["version"] != kVersion) {
    throw InputError(fmt::format("its version is {:.40}, and this release reads version {}",
                                 dump(json["version"]), kVersion));
  }
  json.erase("format");
  json.erase("version");
  Reproducer reproducer;
  read_json(json, reproducer);
  if (auto found = malformation(reproducer.failing)) throw InputError(*found);
  for (const Case& earlier : reproducer.earlier) {
    if (auto found = malformation(earlier)) throw InputError("in an earlier case, " + *found);
  }
  return reproducer;
}

Reproducer load_case(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  try {
    return parse_case_file(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not a usable case: {}", path.string(), error.what()));
  }
}

std::filesystem::path save_case(const std::filesystem::path& folder, const Reproducer& reproducer) {
  const std::string text = format_case_file(reproducer);
  std::uint64_t hash = 0;
  for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
  std::filesystem::path path =
      folder / fmt::format("{}-{:08x}.json", reproducer.property, hash >> 32U);
  write_file(path, text);
  return path;
}

}  // namespace ropecheck
