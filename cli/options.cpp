#include "cli/options.hpp"

#include <fmt/format.h>

#include <charconv>
#include <random>

#include "reference/config/model.hpp"

namespace ropecheck {
namespace {

constexpr double kDefaultTimeout = 10;

template <Named Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& what, std::optional<Enum>& value,
                        const std::string& help) {
  const auto set = [&value, what](const std::string& text) {
    value = parse_name<Enum>(text, what);
  };
  return command.add_option_function<std::string>("--" + what, set, help)->type_name("NAME");
}

CLI::Option* add_numbers(CLI::App& command, const std::string& flag, std::vector<int>& list,
                         const std::string& help) {
  return command.add_option(flag, list, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("N,N");
}

/// CLI11 alone would read "-1" as 2^64 - 1, and "010" as 8.
std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError("--seed is '" + text + "'; it must be a whole number from 0 to 2^64 - 1");
  }
  return seed;
}

}  // namespace

CLI::Option* add_target(CLI::App& command, TargetArguments& target) {
  command.add_option("--attach", target.attach)->expected(3)->group("");
  add_emulate(command, target.emulate);
  return add_option(command, "TARGET", target.name,
                    "A name from `ropecheck list`, ./libmine.so, mine.py:rope or pkg.module:rope")
      ->required();
}

void add_emulate(CLI::App& command, bool& emulate) {
  command.add_flag("--emulate", emulate, "Run a Python target's Triton kernels with no GPU");
}

void add_timeout(CLI::App& command, std::optional<double>& timeout) {
  add_option(command, "--timeout SECONDS", timeout,
             "Seconds before a call counts as hung; large calls get more")
      ->check(between(0.01, 86400))
      ->default_str(fmt::format("{}", kDefaultTimeout));
}

std::chrono::duration<double> timeout_or_default(std::optional<double> seconds) {
  return std::chrono::duration<double>(seconds.value_or(kDefaultTimeout));
}

void add_overrides(CLI::App& command, CLI::Option* model, Overrides& given) {
  for (CLI::Option* option : {
           add_option(command, "--layer-type NAME", given.layer_type,
                      "Just this type of layer, or `vision`"),
           add_choice(command, "pairing", given.pairing,
                      fmt::format("One of {}", fmt::join(names(Pairing{}), ", "))),
           add_option(command, "--head-dim N", given.head_dim, "Channels in a head"),
           add_option(command, "--rotary-dim N", given.rotary_dim, "Channels that are rotated"),
           add_option(command, "--base X", given.base, "rope_theta"),
           add_choice(command, "schedule", given.schedule,
                      "Another reading of the parameters, or `default`"),
           add_choice(command, "window", given.window, "front or tail"),
           add_choice(command, "sign", given.sign, "forward or reversed"),
           add_choice(command, "axes", given.axes,
                      "`single` for text alone, or another arrangement"),
           add_numbers(command, "--sections", given.sections, "Planes for each axis of M-RoPE"),
           add_numbers(command, "--widths", given.widths, "Channels for each of split axes"),
           add_numbers(command, "--axis-of", given.axis_of, "The axis that each plane follows"),
           add_list_option(command, "--ignore-key", given.ignore_key,
                           "Leave out a RoPE key that cannot be followed"),
           add_option(command, "--max-position-embeddings N", given.max_position_embeddings,
                      "The context"),
       }) {
    option->group("In place of what the model says");
    if (model != nullptr) option->needs(model);
  }
}

void add_model(CLI::App& command, ModelArguments& model, bool overrides_need_it) {
  CLI::Option* option = add_option(command, "--model M", model.source, kModelHelp);
  add_overrides(command, overrides_need_it ? option : nullptr, model.overrides);
}

void add_seed(CLI::App& command, std::optional<std::uint64_t>& seed) {
  command
      .add_option_function<std::string>(
          "--seed", [&seed](const std::string& text) { seed = parse_seed(text); },
          "The same seed gives the same cases (default: random)")
      ->type_name("N");
}

std::uint64_t seed_or_random(std::optional<std::uint64_t> seed) {
  return seed ? *seed : std::random_device()();
}

void add_findings(CLI::App& command, std::string& folder) {
  add_option(command, "--findings DIR", folder, "Where failing cases are saved")
      ->capture_default_str();
}

void add_result_files(CLI::App& command, std::string& json, std::string& junit) {
  add_option(command, "--json FILE", json, "Write the result as JSON; - is standard output");
  add_option(command, "--junit FILE", junit, "Write the result as JUnit XML");
}

CLI::Option* add_list_option(CLI::App& command, const std::string& flag,
                             std::vector<std::string>& list, const std::string& help) {
  return command.add_option(flag, list, help + "; repeat it, or use commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME");
}

CLI::Validator between(double least, double most) {
  const auto check = [=](const std::string& text) {
    const double value = std::strtod(text.c_str(), nullptr);
    return value >= least && value <= most
               ? ""
               : fmt::format("{} is not from {:g} to {:g}", text, least, most);
  };
  return {check, ""};
}

Model model_or_overrides(const ModelArguments& arguments) {
  if (arguments.source) return load_model(*arguments.source, arguments.overrides);
  const Overrides& given = arguments.overrides;
  if (!given.pairing || !given.base || !given.head_dim)
    throw InputError("give --model, or else --pairing, --base and --head-dim");
  return read_model(fmt::format(R"({{"rope_theta": {}}})", kBaseLimit), given);
}

Spec only_spec(const Model& model) {
  if (model.layers.size() > 1)
    throw InputError("this model has several types of layer; name one with --layer-type");
  return model.layers.front().spec;
}

}  // namespace ropecheck
