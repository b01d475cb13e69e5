#include "engine/gate/regressions.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/targets.hpp"
#include "cli/whole_model.hpp"
#include "engine/audit/audit.hpp"
#include "engine/gate/investigation.hpp"
#include "harness/cases/case_file.hpp"
#include "report/text.hpp"

namespace ropecheck {
namespace {

struct ReplayArguments {
  std::string file;
  TargetArguments target;
  std::optional<std::string> precision;
  std::optional<double> timeout;
  LoadingArguments loading;
};

int replay_scenario(const ReplayArguments& arguments, const Reproducer& saved) {
  const Precision precision = arguments.precision ? parse_precision(*arguments.precision)
                                                  : saved.demands.precision.value_or(Precision{});
  WholeModel whole(arguments.target, arguments.loading, arguments.timeout);
  const auto [finding, coverage] = audit::replay(whole.watched(), saved, precision);
  fmt::print("{}", finding ? text_replay(finding->reproducer, finding->diagnosis, coverage)
                           : text_replay(saved, std::nullopt, coverage));
  return finding ? kExitFindings : kExitPassed;
}

int replay_command(const ReplayArguments& arguments) {
  Reproducer reproducer = load_case(arguments.file);
  if (reproducer.in_a_model) return replay_scenario(arguments, reproducer);
  const std::unique_ptr<Target> target = open_target(arguments.target);
  if (arguments.precision) {
    reproducer.demands.precision =
        parse_precision(*arguments.precision, target->declaration().precision);
  }
  if (target->declaration().is_emulated()) fmt::print("emulated PTX, and no device\n");
  Outcome outcome;
  Diagnosis diagnosis;
  try {
    const Seconds timeout = timeout_or_default(arguments.timeout);
    outcome = replay(*target, reproducer, timeout);
    const Trial trial{*target,
                      target->declaration(),
                      {.demands = reproducer.demands, .timeout = timeout},
                      find_property(reproducer.property)};
    if (outcome.failure)
      diagnosis = Diagnostician().diagnose(
          trial, symptoms_of(trial, {.reproducer = reproducer, .confirmed = true}));
  } catch (const CaseInFlight& lost) {
    fmt::print("{}", text_replay(lost.reproducer, Diagnosis{}, {}));
    return kExitFindings;
  }
  fmt::print("{}",
             text_replay(reproducer, outcome.failure ? std::optional(diagnosis) : std::nullopt,
                         outcome.coverage));
  return outcome.failure ? kExitFindings : kExitPassed;
}

}  // namespace

void add_replay(CLI::App& app, int& status) {
  auto [replay, arguments] =
      add_command(app, status, replay_command, "replay", "Run one saved case again");
  add_option(replay, "CASE", arguments.file, "A file that `check`, `fuzz` or `audit` saved")
      ->required();
  add_target(replay, arguments.target);
  add_option(replay, "--precision P", arguments.precision, kPrecisionHelp);
  add_timeout(replay, arguments.timeout);
  add_loading(replay, arguments.loading);
  replay.footer(R"(Example:
  ropecheck replay .ropecheck/reference-5f2c91d0.json ./libmine.so)");
}

}  // namespace ropecheck
