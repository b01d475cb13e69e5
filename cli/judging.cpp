#include "cli/judging.hpp"

#include <sched.h>

#include <algorithm>
#include <random>

#include "cli/output.hpp"
#include "properties/core/model_source.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/model.hpp"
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

GateOptions options_from(const JudgingArguments& arguments) {
  if (arguments.json == arguments.junit && !arguments.json.empty())
    throw InputError("--json and --junit name the same destination");
  GateOptions options{

      .seed = arguments.seed ? *arguments.seed : std::random_device()(),
      .jobs = arguments.target.attach.empty() ? arguments.jobs.value_or(default_jobs()) : 1};
  options.conditions.timeout = Seconds(arguments.timeout);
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
  fmt::print(text_stream(arguments), "{}", heading);
  std::fflush(text_stream(arguments));
}

std::FILE* text_stream(const JudgingArguments& arguments) {
  return arguments.json == "-" || arguments.junit == "-" ? stderr : stdout;
}

int end_run(const JudgingArguments& arguments, const Result& result) {
  fmt::print(text_stream(arguments), "{}", text_report(result));
  if (!arguments.json.empty()) deliver(arguments.json, json_report(result));
  if (!arguments.junit.empty()) deliver(arguments.junit, junit_report(result));
  return static_cast<int>(result.verdict);
}

}  // namespace ropecheck
