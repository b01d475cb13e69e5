#include "engine/files/project.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "properties/support/property.hpp"
#include "reference/io/files.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kProjectVersion = 1;
constexpr std::size_t kProjectSizeLimit = std::size_t{1} << 20U;
/// The parser recurses on each dot of a key.
constexpr std::ptrdiff_t kDotLimit = 4096;

[[noreturn]] void refuse(const toml::node& node, std::string_view problem) {
  throw InputError(fmt::format("line {}: {}", node.source().begin.line, problem));
}

template <class T>
T value_of(const toml::node& node, std::string_view key, std::string_view kind) {
  const std::optional<T> value =
      node.is_boolean() == std::is_same_v<T, bool> ? node.value<T>() : std::nullopt;
  if (!value) refuse(node, fmt::format("{} must be {}", key, kind));
  return *value;
}

/// One item stands for a list of one. An error is given the item's line.
template <class Visitor>
void for_each_item(const toml::node& node, std::string_view key, Visitor visit) {
  const auto visit_one = [&](const toml::node& item) {
    try {
      visit(item);
    } catch (const InputError& error) {
      if (std::string_view(error.what()).starts_with("line ")) throw;
      refuse(item, error.what());
    }
  };
  if (!node.is_array()) return visit_one(node);
  if (node.as_array()->empty()) refuse(node, fmt::format("{} is empty", key));
  for (const toml::node& item : *node.as_array()) visit_one(item);
}

template <class Reader>
auto words_of(const toml::node& node, std::string_view key, Reader read) {
  std::vector<decltype(read(""))> words;
  for_each_item(node, key, [&](const toml::node& item) {
    words.push_back(read(value_of<std::string>(item, key, "a string, or a list of them")));
  });
  return words;
}

template <class Names>
const toml::table& table_with(const toml::node& node, std::string_view what, const Names& keys) {
  if (!node.is_table()) refuse(node, fmt::format("{} must be a table", what));
  for (const auto& entry : *node.as_table()) {
    if (std::ranges::count(keys, entry.first.str()) > 0) continue;
    try {
      throw_unknown("key of " + std::string(what), entry.first.str(), keys);
    } catch (const InputError& error) {
      refuse(entry.second, error.what());
    }
  }
  return *node.as_table();
}

/// The part of a target's or model's name that may be a file's.
std::string file_part(const std::string& name) {
  const std::size_t function = name.rfind(".py:");
  return function == std::string::npos ? name : name.substr(0, function + 3);
}

std::string rebased(const std::string& name, const fs::path& folder) {
  if (name.starts_with("asan:")) return "asan:" + rebased(name.substr(5), folder);
  std::error_code error;
  const bool is_file =
      name.find('/') != std::string::npos || fs::exists(folder / file_part(name), error);
  return is_file && !folder.empty() ? (folder / name).lexically_normal().string() : name;
}

std::array<Index, 2> range_of(const toml::node& node, std::string_view key) {
  constexpr const char* kKind = "an integer, { min = ..., max = ... }, or a list of those";
  if (!node.is_table()) {
    const auto only = value_of<Index>(node, key, kKind);
    return {only, only};
  }
  const toml::table& table = table_with(node, key, name_list("min", "max"));
  const auto end = [&](const char* name, Index otherwise) {
    return table.contains(name) ? value_of<Index>(*table.get(name), key, kKind) : otherwise;
  };
  const std::array range{end("min", INT64_MIN), end("max", INT64_MAX)};
  if (table.empty() || range[0] > range[1])
    refuse(node, fmt::format("{} needs a min or a max, in order", key));
  return range;
}

Clause clause_of(const WaiverFact& fact, const toml::node& node) {
  const std::string_view key = fact.name;
  Clause clause{&fact};
  if (!fact.word) {
    for_each_item(node, key,
                  [&](const toml::node& item) { clause.ranges.push_back(range_of(item, key)); });
  } else if (fact.spelling == nullptr) {
    clause.words = {value_of<bool>(node, key, "true or false") ? "true" : "false"};
  } else {
    clause.words = words_of(
        node, key, [&](const std::string& word) { return std::string(fact.spelling(word)); });
  }
  return clause;
}

void read_condition(const toml::node& node, Waiver& waiver) {
  std::vector<std::string_view> keys;
  for (const WaiverFact& fact : waiver_facts()) keys.push_back(fact.name);
  keys.emplace_back("failure");
  const toml::table& table = table_with(node, "when", keys);
  if (table.empty()) refuse(node, "when is empty; a waiver needs a condition");
  for (const auto& entry : table) {
    if (entry.first == "failure") {
      waiver.kinds = words_of(entry.second, "failure", [](const std::string& word) {
        return parse_name<FailureKind>(word, "failure");
      });
    } else {
      waiver.clauses.push_back(clause_of(
          *std::ranges::find(waiver_facts(), entry.first.str(), &WaiverFact::name), entry.second));
    }
  }
}

Waiver waiver_of(const toml::node& node, const fs::path& folder) {
  const toml::table& table =
      table_with(node, "a waiver", name_list("property", "when", "reason", "target", "model"));
  for (const char* key : {"property", "when", "reason"}) {
    if (!table.contains(key)) refuse(node, fmt::format("a waiver needs `{}`", key));
  }
  Waiver waiver{static_cast<int>(table.get("reason")->source().begin.line),
                value_of<std::string>(*table.get("reason"), "reason", "a string")};
  if (waiver.reason.find_first_not_of(" \t\r\n") == std::string::npos)
    refuse(node, "a waiver's reason is empty");
  if (table["property"] != "all") {
    waiver.properties = words_of(*table.get("property"), "property", [](const std::string& word) {
      return std::string(find_property(word).name);
    });
  }
  const auto canonical = [&](const std::string& word) {
    return canonical_name(rebased(word, folder));
  };
  if (const toml::node* found = table.get("target"))
    waiver.targets = words_of(*found, "target", canonical);
  if (const toml::node* found = table.get("model"))
    waiver.models = words_of(*found, "model", canonical);
  read_condition(*table.get("when"), waiver);
  return waiver;
}

toml::table parse_toml(std::string_view text) {
  if (std::ranges::count(text, '.') > kDotLimit)
    throw InputError(fmt::format(
        "it has more than {} dots, and keys that deep could overflow the parser", kDotLimit));
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
}

}  // namespace

Project parse_project(std::string_view text, const fs::path& folder) {
  const toml::table table = parse_toml(text);
  if (const toml::node* version = table.get("version");
      version != nullptr && version->value<Index>() != kProjectVersion)
    refuse(*version, fmt::format("this release reads version {}", kProjectVersion));
  table_with(table, "the file",
             name_list("version", "targets", "emulate", "models", "level", "seed", "timeout",
                       "regressions", "waiver"));
  const auto from_here = [&](const std::string& word) { return rebased(word, folder); };
  Project project;
  if (const toml::node* found = table.get("targets"))
    project.targets = words_of(*found, "targets", from_here);
  if (const toml::node* found = table.get("emulate")) {
    project.emulates_all = found->is_boolean() && found->value_or(false);
    if (!found->is_boolean()) project.emulated = words_of(*found, "emulate", from_here);
    for (const std::string& target : project.emulated) {
      if (std::ranges::count(project.targets, target) == 0)
        refuse(*found, fmt::format("emulate names {}, which is not among the targets", target));
    }
  }
  if (const toml::node* found = table.get("models"))
    project.models = words_of(*found, "models", from_here);
  if (const toml::node* found = table.get("level")) {
    value_of<std::string>(*found, "level", "a string");
    project.level = words_of(*found, "level", [](const std::string& word) {
                      return parse_name<Level>(word, "level");
                    }).front();
  }
  if (const toml::node* found = table.get("seed"))
    project.seed = value_of<std::uint64_t>(*found, "seed", "a whole number from 0");
  if (const toml::node* found = table.get("timeout")) {
    project.timeout = value_of<double>(*found, "timeout", "a number");
    if (!(*project.timeout >= 0.01 && *project.timeout <= 86400))
      refuse(*found, "timeout must be from 0.01 to 86400");
  }
  if (const toml::node* found = table.get("regressions"))
    project.regressions = folder / value_of<std::string>(*found, "regressions", "a string");
  if (const toml::node* found = table.get("waiver")) {
    for_each_item(*found, "waiver", [&](const toml::node& item) {
      const Waiver waiver = waiver_of(item, folder);
      if (std::ranges::count(project.waivers, waiver.line, &Waiver::line) > 0)
        refuse(item, "each waiver needs a line of its own");
      project.waivers.push_back(waiver);
    });
  }
  return project;
}

Project load_project(const fs::path& file) {
  const auto parse = [&](std::string_view text) { return parse_project(text, file.parent_path()); };
  Project project = parse_file(file, "project file", parse, kProjectSizeLimit);
  project.file = file;
  return project;
}

std::string canonical_name(const std::string& target_or_model) {
  const std::string bare = target_or_model.substr(target_or_model.starts_with("asan:") ? 5 : 0);
  const std::string file = file_part(bare);
  std::error_code error;
  const fs::path resolved = fs::canonical(file, error);
  return error ? bare : resolved.string() + bare.substr(file.size());
}

}  // namespace ropecheck
