#include "cli/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/python_targets.hpp"
#include "impl/builtins.hpp"
#include "properties/harness/attached_target.hpp"
#include "properties/harness/plugin_loader.hpp"
#include "properties/harness/worker.hpp"
#include "properties/harness/worker_target.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

/// "fault:typo" is a wrong name, not a function in a Python module called fault.
bool in_a_builtin_family(const std::string& name) {
  const std::string family = name.substr(0, name.find(':')) + ":";
  return std::ranges::any_of(builtins(),
                             [&](const Builtin& b) { return b.name.starts_with(family); });
}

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

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

std::unique_ptr<Target> open_target(const TargetArguments& target) {
  const std::string& name = target.name;
  if (!target.attach.empty()) {
    return std::make_unique<AttachedTarget>(name, Descriptor(target.attach[0]),
                                            Descriptor(target.attach[1]));
  }
  const auto python = in_a_builtin_family(name) ? std::nullopt : python_worker(name);
  return std::make_unique<WorkerTarget>(
      name, python.value_or(std::vector<std::string>{own_path(), "worker", "--", name}));
}

void serve_target(const std::string& name) {
  serve([&] { return open_by_name(name); });
}

std::optional<fs::path> ggml_adapter() {
  const fs::path adapter = own_path().replace_filename("ropecheck-ggml.so");
  return fs::exists(adapter) ? std::optional(adapter) : std::nullopt;
}

}  // namespace ropecheck
