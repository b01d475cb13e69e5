#include "cli/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/python_targets.hpp"
#include "harness/plugins/plugin_loader.hpp"
#include "harness/processes/attached_target.hpp"
#include "harness/processes/worker.hpp"
#include "harness/processes/worker_target.hpp"
#include "impl/builtins.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

/// "fault:typo" is a wrong name, not a function in a Python module called fault.
bool in_a_builtin_family(const std::string& name) {
  const std::string family = name.substr(0, name.find(':')) + ":";
  return std::ranges::any_of(builtins(),
                             [&](const Builtin& b) { return b.name.starts_with(family); });
}

/// People give a model or a source file where a kernel is meant.
void refuse_what_is_no_kernel(const std::string& name) {
  std::error_code error;
  const std::string suffix = fs::path(name).extension();
  const std::string word = shell_quoted(name);
  if (fs::is_directory(name, error)) {
    throw InputError(fmt::format(
        "cannot load {0}: it is a folder, and a target is a kernel. For a model, run `ropecheck "
        "audit {1}` or `ropecheck spec {1}`; for vectors, `ropecheck verify {1}`",
        name, word));
  }
  refuse_an_export(name, "a target is a kernel");
  if (std::ranges::count(std::array{".c", ".cc", ".cpp", ".cu"}, suffix) > 0) {
    throw InputError(
        fmt::format("cannot load {}: compile it into a shared library first. `ropecheck init c` or "
                    "`ropecheck init cuda` writes an adapter and its build file",
                    name));
  }
  if (suffix == ".json") {
    throw InputError(fmt::format(
        "cannot load {0}: a target is a kernel. For a model's config, run `ropecheck audit {1}`, "
        "or add `--model {1}` to a target; for a saved case, `ropecheck replay {1} TARGET`",
        name, word));
  }
}

/// A built-in name, or the path of a library.
std::string plugin_of(const std::string& name) {
  std::error_code error;
  if (find_builtin(name) != nullptr) return name;
  for (const Module& module : kModules) {
    if (module.name != name) continue;
    if (fs::exists(module.path(), error)) return module.path();
    throw InputError(
        fmt::format("cannot load {}: it is not in this build; {}", name, module.needs));
  }
  refuse_what_is_no_kernel(name);
  if (fs::exists(name, error)) return name;
  const char* problem = name.find_first_of("/.") != std::string::npos
                            ? "no such file"
                            : "no such target or file; `ropecheck list` names the targets";
  const bool may_be_a_model = std::ranges::count(name, '/') == 1 && !name.ends_with(".so");
  throw InputError(
      fmt::format("cannot load {}: {}{}", name, problem,
                  may_be_a_model ? "; for a model by its name, run `ropecheck audit`" : ""));
}

bool needs_sanitizers(std::string_view load_error) {
  return std::ranges::any_of(
      std::array{"__asan", "__ubsan", "__sanitizer", "__sancov"}, [&](const char* prefix) {
        return load_error.find(fmt::format("undefined symbol: {}", prefix)) !=
               std::string_view::npos;
      });
}

}  // namespace

void refuse_an_export(const std::string& name, std::string_view needed) {
  if (!name.ends_with(".gguf") && !name.ends_with(".onnx")) return;
  throw InputError(
      fmt::format("cannot load {}: it is an exported model, and {}. `ropecheck spec {}` shows its "
                  "RoPE, and with `--against config.json` compares that with the original's",
                  name, needed, shell_quoted(name)));
}

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path fuzzer_path() {
  fs::path fuzzer = own_path().replace_filename("ropecheck-fuzz");
  if (fs::exists(fuzzer)) return fuzzer;
  throw InputError(
      "fuzzing and instrumented targets need ropecheck-fuzz, which this build lacks; install Clang "
      "with its libFuzzer (on Debian, clang and libclang-rt-dev) and build again");
}

Worker worker_for(const std::string& name, bool emulate) {
  if (is_python_target(name)) {
    Worker worker{*python_worker(name)};
    if (emulate) worker.command.emplace_back("--emulate");
    return worker;
  }
  if (emulate)
    throw InputError(
        fmt::format("--emulate runs Triton kernels, and {} is no Python target", name));
  if (name.starts_with(kSanitizedPrefix))
    return {{fuzzer_path(), "worker", plugin_of(name.substr(kSanitizedPrefix.size()))}, true};
  return {{own_path(), "worker", "--", plugin_of(name)}};
}

bool is_python_target(const std::string& name) {
  const bool is_module = std::ranges::count(kModules, name, &Module::name) > 0;
  return !name.starts_with(kSanitizedPrefix) && !is_module && !in_a_builtin_family(name) &&
         python_worker(name);
}

std::unique_ptr<Target> open_worker(const std::string& name, Worker& worker) {
  try {
    return std::make_unique<WorkerTarget>(name, worker.command);
  } catch (const InputError& error) {
    if (worker.is_sanitized || worker.command.front() != own_path() ||
        !needs_sanitizers(error.what()))
      throw;
  }
  worker = worker_for(std::string(kSanitizedPrefix) + name);
  return std::make_unique<WorkerTarget>(name, worker.command);
}

std::unique_ptr<Target> open_target(const TargetArguments& target) {
  if (!target.attach.empty()) {
    return std::make_unique<AttachedTarget>(target.name, Descriptor(target.attach[0]),
                                            Descriptor(target.attach[1]));
  }
  Worker worker = worker_for(target.name, target.emulate);
  return open_worker(target.name, worker);
}

void serve_target(const std::string& plugin) {
  const Builtin* builtin = find_builtin(plugin);
  serve([&] { return builtin != nullptr ? builtin->open() : open_plugin(plugin); });
}

fs::path Module::path() const {
  std::string file = fmt::format("ropecheck-{}.so", name);
  std::ranges::replace(file, ':', '_');
  return own_path().replace_filename(file);
}

}  // namespace ropecheck
