#include "cli/judging.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>

#include "cli/output.hpp"
#include "harness/cases/case_file.hpp"
#include "harness/cases/model_fit.hpp"
#include "reference/config/model.hpp"
#include "report/model.hpp"
#include "report/results.hpp"
#include "report/text.hpp"

namespace ropecheck {
namespace {

/// More would mostly cost memory.
constexpr int kMostDefaultJobs = 8;

int default_jobs() {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0
             ? std::min(CPU_COUNT(&usable), kMostDefaultJobs)
             : 1;
}

}  // namespace

CLI::Option* add_judging(CLI::App& command, JudgingArguments& arguments) {
  CLI::Option* target = add_target(command, arguments.target);
  add_model(command, arguments.model);
  add_option(command, "--precision P", arguments.precision, kPrecisionHelp);
  add_list_option(command, "--only", arguments.only, "Run just this property");
  add_option(command, "--require WHAT", arguments.require,
             "bitwise: results that should agree must do so bit for bit")
      ->allow_extra_args(false);
  add_seed(command, arguments.seed);
  add_option(command, "--jobs N", arguments.jobs,
             "Worker processes (default: the cores, at most 8; 1 on a device)")
      ->check(CLI::Range(1, 256).description(""));
  add_timeout(command, arguments.timeout);
  add_result_files(command, arguments.json, arguments.junit);
  add_findings(command, arguments.findings);
  add_verbose(command, arguments);
  return target;
}

void add_verbose(CLI::App& command, JudgingArguments& arguments) {
  command.add_flag("--verbose", arguments.verbose,
                   "On a failure, show every property and saved case too");
}

GateOptions options_from(const JudgingArguments& arguments) {
  prepare_destinations(arguments.destinations());
  GateOptions options{
      .seed = seed_or_random(arguments.seed),
      .jobs = arguments.target.attach.empty() ? arguments.jobs.value_or(default_jobs()) : 1};
  options.conditions.timeout = timeout_or_default(arguments.timeout);
  if (arguments.model.source)
    options.model = load_model(*arguments.model.source, arguments.model.overrides);
  for (const std::string& name : arguments.only) options.only.push_back(&find_property(name));
  for (const std::string& name : arguments.require) {
    if (name != "bitwise") throw_unknown("requirement", name, name_list("bitwise"));
    options.conditions.demands.bitwise = true;
  }
  return options;
}

void begin_run(const JudgingArguments& arguments, const Declaration& declaration,
               std::string_view level, GateOptions& options) {
  // A device may admit one process at a time, and has one memory for all.
  if (declaration.device != Device::cpu && !arguments.jobs) options.jobs = 1;
  std::optional<Precision>& precision = options.conditions.demands.precision;
  if (arguments.precision) precision = parse_precision(*arguments.precision, declaration.precision);
  std::string heading = text_heading(arguments.target.name, level, options.seed,
                                     precision.value_or(declaration.precision));
  if (options.model) {
    for (const Layer& layer : options.model->layers) narrowed(declaration, layer);
    std::ranges::move(differences(declaration, *options.model),
                      std::back_inserter(options.model->notes));
    heading += model_text(*arguments.model.source, *options.model, false);
  }
  fmt::print(arguments.text(), "{}", heading);
  std::fflush(arguments.text());
}

void save_findings(Result& result, const std::string& folder) {
  try {
    for (PropertyResult& property : result.properties) {
      for (auto* list : {&property.findings, &property.waived}) {
        for (Finding& finding : *list) {
          if (finding.file.empty()) finding.file = save_case(folder, finding.reproducer);
        }
      }
    }
  } catch (const InputError& error) {
    add_late_problem(result, error.what());
  }
}

void end_run(const JudgingArguments& arguments, Result& result) {
  result.target = arguments.target.name;
  result.model_name = arguments.model.source.value_or("");
  fmt::print(arguments.text(), "{}",
             text_report(result, arguments.verbose ? Detail::all : Detail::brief));
}

int end_command(const JudgingArguments& arguments, const Results& results, bool as_a_list) {
  fmt::print(arguments.text(), "{}", text_ending(results));
  if (!arguments.json.empty()) deliver(arguments.json, json_report(results, as_a_list));
  if (!arguments.junit.empty()) deliver(arguments.junit, junit_report(results));
  if (under_github_actions()) {
    // The Python package turns all that is printed into an exception's message.
    if (arguments.target.attach.empty())
      fmt::print(arguments.text(), "{}", github_annotations(results));
    add_to_step_summary(github_summary(results));
  }
  return static_cast<int>(results.verdict());
}

}  // namespace ropecheck
