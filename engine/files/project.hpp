// ropecheck.toml. docs/ci.md describes it.
#pragma once

#include <filesystem>

#include "engine/results/result.hpp"

namespace ropecheck {

constexpr std::string_view kProjectFileName = "ropecheck.toml";
/// Among the models: generated specs.
constexpr std::string_view kAnyModel = "any";

/// Paths are from the current folder.
struct Project {
  std::string file;
  std::vector<std::string> targets;
  std::vector<std::string> models{std::string(kAnyModel)};
  /// The Python targets that are emulated.
  std::vector<std::string> emulated;
  bool emulates_all = false;  ///< Also those that the file does not list.
  std::optional<Level> level;
  std::optional<std::uint64_t> seed;
  std::optional<double> timeout;
  std::optional<std::filesystem::path> regressions;
  std::vector<Waiver> waivers;
};

/// Each throws InputError. The file's own paths are from `folder`.
Project parse_project(std::string_view text, const std::filesystem::path& folder = {});
Project load_project(const std::filesystem::path& file);

/// One spelling for all names of one file, as a waiver holds them.
std::string canonical_name(const std::string& target_or_model);

}  // namespace ropecheck
