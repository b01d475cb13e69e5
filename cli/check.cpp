#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/targets.hpp"
#include "properties/checks/trial.hpp"
#include "properties/core/case_file.hpp"
#include "properties/core/model_source.hpp"
#include "properties/search/gate.hpp"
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

GateOptions options_from(const CheckArguments& arguments) {
  GateOptions options{
      .level = parse_name<Level>(arguments.level, "level"),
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

/// A line on the terminal that rewrites itself, and is erased at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void update(const Progress& progress) const {
    show(fmt::format("{:3}%  {}/{} cases  {}{}", 100 * progress.done / progress.total,
                     progress.done, progress.total, progress.property,
                     progress.shrinking ? ": shrinking a failure" : ""));
  }

 private:
  void show(const std::string& text) const {
    if (visible_) std::fputs(("\r" + text + "\x1b[K").c_str(), stderr);
  }

  bool visible_ = isatty(STDERR_FILENO) != 0;
};

void save_findings(Result& result, const std::string& folder) {
  try {
    for (PropertyResult& property : result.properties) {
      for (Finding& finding : property.findings)
        finding.file = save_case(folder, finding.reproducer);
    }
  } catch (const InputError& error) {
    result.problems.emplace_back(error.what());
  }
}

}  // namespace

int check_command(const CheckArguments& arguments) {
  const std::string& name = arguments.target.name;
  if (arguments.json == arguments.junit && !arguments.json.empty()) {
    throw InputError("--json and --junit name the same destination");
  }
  GateOptions options = options_from(arguments);
  const std::unique_ptr<Target> target = open_target(arguments.target);
  std::optional<Precision>& precision = options.conditions.demands.precision;
  const Precision& declared = target->declaration().precision;
  if (arguments.precision) precision = parse_precision(*arguments.precision, declared);

  if (options.model) {
    for (const Layer& layer : options.model->layers) narrowed(target->declaration(), layer);
    std::ranges::move(differences(target->declaration(), *options.model),
                      std::back_inserter(options.model->notes));
  }

  std::FILE* text = arguments.json == "-" || arguments.junit == "-" ? stderr : stdout;
  fmt::print(text, "{}",
             text_heading(name, options.level, options.seed, precision.value_or(declared)));
  if (options.model)
    fmt::print(text, "{}", model_text(*arguments.model.source, *options.model, false));
  std::fflush(text);

  Result result;
  try {
    const ProgressLine line;
    result = run_gate(
        *target, [&] { return open_target(arguments.target); }, options,
        [&](const Progress& progress) { line.update(progress); });
  } catch (const CaseInFlight& lost) {
    const std::string file =
        std::filesystem::absolute(save_case(arguments.findings, lost.reproducer));
    dprintf(arguments.target.attach.back(), "%s", text_lost(lost.reproducer, file, name).c_str());
    return kExitFindings;
  }
  result.target = name;
  save_findings(result, arguments.findings);

  fmt::print(text, "{}", text_report(result));
  if (!arguments.json.empty()) deliver(arguments.json, json_report(result));
  if (!arguments.junit.empty()) deliver(arguments.junit, junit_report(result));
  return static_cast<int>(result.verdict);
}

}  // namespace ropecheck
