#include "reference/config/hub_cache.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <vector>

#include "reference/io/files.hpp"

namespace ropecheck::config {
namespace {

std::filesystem::path hub_cache() {
  // In huggingface_hub's order of precedence.
  for (const auto& [variable, below] : {std::pair{"HF_HUB_CACHE", ""},
                                        {"HUGGINGFACE_HUB_CACHE", ""},
                                        {"HF_HOME", "hub"},
                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                        {"HOME", ".cache/huggingface/hub"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  return {};
}

}  // namespace

std::optional<std::filesystem::path> cached_snapshot(const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path model = hub_cache() / ("models--" + boost::replace_all_copy(name, "/", "--"));
  std::error_code error;
  if (fs::exists(model / "refs/main", error))
    return model / "snapshots" / boost::trim_copy(read_file(model / "refs/main"));
  const std::vector<fs::path> revisions(fs::directory_iterator(model / "snapshots", error), {});
  return revisions.size() == 1 ? std::optional(revisions.front()) : std::nullopt;
}

}  // namespace ropecheck::config
