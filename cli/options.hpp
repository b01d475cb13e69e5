// The options that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>
#include <chrono>

#include "reference/config/model.hpp"

namespace ropecheck {

constexpr const char* kPrecisionHelp =
    "Judge at this precision, not the declared one: a name, field=value, or both";

constexpr const char* kGainHelp = "applied, or elsewhere if the kernel leaves it to the softmax";
constexpr const char* kModelHelp =
    "A preset; a config.json, params.json or GGUF file; a folder; or a name in the Hugging Face "
    "cache";

struct TargetArguments {
  std::string name;
  bool emulate = false;
  /// From the Python package, whose process is the worker: its socket, its arena and its stderr.
  std::vector<int> attach;
};

struct ModelArguments {
  std::optional<std::string> source;
  Overrides overrides;
};

/// `usage` is as the help shows it: "--level LEVEL", or "DIR" for one that goes by its place.
CLI::Option* add_option(CLI::App& command, const std::string& usage, auto& value,
                        const std::string& help) {
  const std::string flags = usage.substr(0, usage.find(' '));
  return command.add_option(flags, value, help)
      ->type_name(usage.substr(std::min(flags.size() + 1, usage.size())));
}

CLI::Option* add_target(CLI::App& command, TargetArguments& target);
void add_emulate(CLI::App& command, bool& emulate);
void add_timeout(CLI::App& command, std::optional<double>& timeout);
std::chrono::duration<double> timeout_or_default(std::optional<double> seconds);
void add_seed(CLI::App& command, std::optional<std::uint64_t>& seed);
std::uint64_t seed_or_random(std::optional<std::uint64_t> seed);
void add_findings(CLI::App& command, std::string& folder);
void add_result_files(CLI::App& command, std::string& json, std::string& junit);
/// An option that may be repeated, or take commas.
CLI::Option* add_list_option(CLI::App& command, const std::string& flag,
                             std::vector<std::string>& list, const std::string& help);

/// With a null `model`, the overrides can also stand in for one.
void add_overrides(CLI::App& command, CLI::Option* model, Overrides& given);
void add_model(CLI::App& command, ModelArguments& model, bool overrides_need_it = true);

/// As CLI::Range, which lets NaN through.
CLI::Validator between(double least, double most);

/// The model, or one made of the overrides alone. Throws InputError.
Model model_or_overrides(const ModelArguments& arguments);
/// Throws InputError if the model has several types of layer.
Spec only_spec(const Model& model);

}  // namespace ropecheck
