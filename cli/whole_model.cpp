#include "cli/whole_model.hpp"

#include <algorithm>

#include "cli/python_targets.hpp"

namespace ropecheck {
namespace {

/// A scenario is several calls of a model that may be large, and may compile kernels.
constexpr double kScenarioTimeout = 600;

PythonHelper helper_for(const TargetArguments& target) {
  if (target.attach.empty()) return PythonHelper(python_command({"--audit"}));
  return {Descriptor(target.attach[0]), Descriptor(target.attach[1])};
}

Json loading_request(const TargetArguments& target, const LoadingArguments& loading) {
  const auto preset = std::ranges::find(presets(), target.name, &Preset::name);
  return {{"name", target.name},
          {"preset", preset != presets().end() ? Json(preset->config_json) : Json()},
          {"dtype", to_json_value(loading.dtype)},
          {"tiny", loading.tiny},
          {"trust_remote_code", loading.trust_remote_code},
          {"emulate", target.emulate}};
}

}  // namespace

std::string LoadingArguments::flags() const {
  return (dtype ? " --dtype " + *dtype : "") + (tiny ? " --tiny" : "") +
         (trust_remote_code ? " --trust-remote-code" : "");
}

void add_loading(CLI::App& command, LoadingArguments& arguments) {
  for (CLI::Option* option : {
           add_option(command, "--dtype TYPE", arguments.dtype,
                      "Load it in f32, f16 or bf16 (default: as it was saved)")
               ->check(CLI::IsMember({"f32", "f16", "bf16"}).description("")),
           command.add_flag("--tiny", arguments.tiny,
                            "Build a few tiny random layers, though there are weights"),
           command.add_flag("--trust-remote-code", arguments.trust_remote_code,
                            "Let it run the Python files that come with it"),
       })
    option->group("For a whole model in a folder, or by name");
}

WholeModel::WholeModel(const TargetArguments& target, const LoadingArguments& loading,
                       std::optional<double> timeout)
    : helper_(helper_for(target)),
      watched_(helper_, loading_request(target, loading), target.name,
               Seconds(timeout.value_or(kScenarioTimeout))) {}

}  // namespace ropecheck
