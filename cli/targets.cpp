#include "cli/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "impl/builtins.hpp"
#include "properties/harness/plugin_loader.hpp"
#include "properties/harness/worker.hpp"
#include "properties/harness/worker_target.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

const ropecheck_plugin* open_by_name(const std::string& name) {
  const auto builtin = std::ranges::find(builtins(), name, &Builtin::name);
  if (builtin != builtins().end()) return builtin->open();
  if (name == "ggml") {
    if (const auto adapter = ggml_adapter()) return open_plugin(*adapter);
    throw InputError("ggml was not found when ropecheck was built; `make peers` installs it");
  }
  std::error_code error;
  if (fs::exists(name, error)) return open_plugin(name);
  const bool is_path = name.find_first_of("/.") != std::string::npos;
  throw InputError(is_path ? "no such file"
                           : "no such target or file; `ropecheck list` names the targets");
}

}  // namespace

std::unique_ptr<Target> open_target(const std::string& name) {
  return std::make_unique<WorkerTarget>(name,
                                        std::vector<std::string>{own_path(), "worker", "--", name});
}

void serve_target(const std::string& name) {
  serve([&] { return open_by_name(name); });
}

std::optional<fs::path> ggml_adapter() {
  const fs::path adapter = own_path().replace_filename("ropecheck-ggml.so");
  return fs::exists(adapter) ? std::optional(adapter) : std::nullopt;
}

}  // namespace ropecheck
