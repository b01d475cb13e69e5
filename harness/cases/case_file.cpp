#include "harness/cases/case_file.hpp"

#include <fmt/core.h>

#include "harness/cases/admission.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/schema.hpp"
#include "reference/io/files.hpp"

namespace ropecheck {
namespace {

constexpr std::string_view kFormat = "ropecheck-case";
constexpr int kVersion = 1;

}  // namespace

std::string format_case_file(const Reproducer& reproducer, int indent) {
  Json json{{"format", kFormat}, {"version", kVersion}};
  Json rest = to_json_value(reproducer);
  json.get_ref<Json::object_t&>().reserve(json.size() + rest.size());
  for (const auto& item : rest.items()) json[item.key()] = std::move(item.value());
  return dump(json, indent) + "\n";
}

Reproducer parse_case_file(std::string_view text) {
  const Json json = parse_document(text, kFormat, kVersion);
  Reproducer reproducer;
  read_json(json, reproducer);
  if (auto found = malformation(reproducer.failing)) throw InputError(*found);
  for (const Case& earlier : reproducer.earlier) {
    if (auto found = malformation(earlier)) throw InputError("in an earlier case, " + *found);
  }
  if (reproducer.in_a_model) {
    if (auto found = malformation(reproducer.in_a_model->scenario)) throw InputError(*found);
  }
  return reproducer;
}

Reproducer load_case(const std::filesystem::path& path) {
  return parse_file(path, "case", parse_case_file);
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
