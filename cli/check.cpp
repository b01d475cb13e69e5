#include <fmt/core.h>

#include <unistd.h>
#include <charconv>

#include "cli/judging.hpp"
#include "cli/progress_line.hpp"
#include "cli/targets.hpp"
#include "engine/files/project.hpp"
#include "harness/cases/case_file.hpp"
#include "properties/support/trial.hpp"
#include "reference/config/model.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

struct CheckArguments : JudgingArguments {
  std::optional<std::string> level;
  std::optional<double> time;
  std::optional<std::string> shard;
  std::optional<std::string> config;
  bool ignores_config = false;
};

Shard parse_shard(const std::string& text) {
  Shard shard{0, 0};
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, shard.count).ptr != end || shard.index < 1 ||
      shard.index > shard.count)
    throw InputError(fmt::format("--shard is '{}'; it must be I/N, with I from 1 to N", text));
  return shard;
}

Project project_for(const CheckArguments& arguments) {
  if (arguments.config) return load_project(*arguments.config);
  std::error_code error;
  return !arguments.ignores_config && std::filesystem::exists(kProjectFileName, error)
             ? load_project(kProjectFileName)
             : Project{};
}

std::string progress_text(const Progress& progress) {
  return fmt::format("{:3}%  {}/{} cases  {}{}", 100 * progress.done / progress.total,
                     progress.done, progress.total, progress.property,
                     progress.shrinking ? ": shrinking a failure" : "");
}

/// The Python package keeps what is printed until the end, and lends its own stream for this.
void tell_at_once(const Reproducer& found, const std::vector<int>& attach) {
  const std::string& detail = found.failure.detail;
  const std::string text = one_line(fmt::format("{} fails, and the run goes on: {}", found.property,
                                                detail.substr(0, detail.find('\n'))));
  dprintf(attach.empty() ? STDERR_FILENO : attach.back(), "ropecheck: %s\n", text.c_str());
}

/// What all runs share. Throws InputError.
GateOptions shared_options(const CheckArguments& arguments, const Project& project) {
  GateOptions options = options_from(arguments);
  options.level = arguments.level ? parse_name<Level>(*arguments.level, "level")
                                  : project.level.value_or(Level::standard);
  if (arguments.time) options.time = Seconds(*arguments.time);
  if (arguments.shard) options.shard = parse_shard(*arguments.shard);
  return options;
}

/// One target on one model.
Result check_one(CheckArguments arguments, const Project& project, GateOptions options) {
  arguments.target.emulate |=
      is_python_target(arguments.target.name) &&
      (project.emulates_all ||
       std::ranges::count(project.emulated, canonical_name(arguments.target.name), canonical_name) >
           0);
  std::vector<Waiver> waivers;
  std::ranges::copy_if(project.waivers, std::back_inserter(waivers), [&](const Waiver& waiver) {
    return waiver.applies_to(
        canonical_name(arguments.target.name),
        canonical_name(arguments.model.source.value_or(std::string(kAnyModel))));
  });
  options.conditions.waivers = waivers;
  const std::unique_ptr<Target> target = open_target(arguments.target);
  begin_run(arguments, target->declaration(), name(options.level), options);

  const ProgressLine line;
  Result result = run_gate(
      *target, [&] { return open_target(arguments.target); }, options,
      [&](const Progress& progress) {
        if (progress.first_finding != nullptr) {
          line.show("");
          tell_at_once(progress.first_finding->reproducer, arguments.target.attach);
        }
        line.show(progress_text(progress));
      });
  save_findings(result, arguments.findings);
  return result;
}

/// A run that cannot start does not keep the others from running.
void check_all(CheckArguments arguments, const Project& project, const GateOptions& shared,
               Results& results) {
  const bool emulate = arguments.target.emulate;
  const auto models =
      arguments.model.source ? std::vector{*arguments.model.source} : project.models;
  for (const std::string& target : project.targets) {
    for (const std::string& model : models) {
      arguments.target.name = target;
      arguments.target.emulate = emulate && is_python_target(target);
      arguments.model.source = model == kAnyModel ? std::nullopt : std::optional(model);
      if (!results.runs.empty()) fmt::print(arguments.text(), "\n");
      Result& result = results.runs.emplace_back(Result{.seed = shared.seed});
      try {
        GateOptions options = shared;
        if (&model != &models.front()) options.regressions = {};
        if (!options.model && arguments.model.source)
          options.model = load_model(model, arguments.model.overrides);
        result = check_one(arguments, project, std::move(options));
      } catch (const InputError& error) {
        result.problems.emplace_back(error.what());
      }
      end_run(arguments, result);
    }
  }
}

/// A waiver is unused if it had its chance: a property of it ran, or in a whole project, nothing
/// was left out that it could have covered.
std::vector<Waiver> unused_waivers(const Project& project, const Results& results,
                                   bool is_whole_project) {
  std::vector<Waiver> unused;
  for (const Waiver& waiver : project.waivers) {
    bool had_a_chance = is_whole_project;
    bool is_used = false;
    for (const Result& run : results.runs) {
      const bool applied = std::ranges::count(run.waivers, waiver.line, &Waiver::line) > 0;
      for (const PropertyResult& property : run.properties) {
        is_used |= property.waived_cases.contains(waiver.line);
        had_a_chance |=
            applied && property.coverage.cases > 0 &&
            (waiver.properties.empty() || std::ranges::count(waiver.properties, property.name) > 0);
      }
    }
    if (had_a_chance && !is_used) unused.push_back(waiver);
  }
  return unused;
}

int check_command(CheckArguments arguments) {
  const Project project = project_for(arguments);
  if (!arguments.seed) arguments.seed = project.seed;
  if (!arguments.timeout) arguments.timeout = project.timeout;
  if (arguments.shard && !arguments.seed)
    throw InputError("--shard needs --seed, so that all shards split the same cases");
  const bool is_bare = arguments.target.name.empty();
  if (is_bare && project.targets.empty())
    throw InputError(
        "name a TARGET, or list targets in ropecheck.toml; `ropecheck init` writes one");
  const auto regressions =
      project.regressions ? load_regressions(*project.regressions) : std::vector<SavedCase>();
  GateOptions options = shared_options(arguments, project);
  options.regressions = regressions;

  Results results{.project_file = project.file};
  try {
    if (is_bare) {
      check_all(arguments, project, options, results);
    } else {
      end_run(arguments, results.runs.emplace_back(check_one(arguments, project, options)));
    }
  } catch (const CaseInFlight& lost) {
    const std::string file =
        std::filesystem::absolute(save_case(arguments.findings, lost.reproducer));
    // What is printed reaches only a caller that lives.
    std::fflush(stdout);
    dprintf(lost.caller_lives ? STDOUT_FILENO : arguments.target.attach.back(), "%s",
            text_lost(lost.reproducer, file,
                      target_arguments(arguments.target.name, arguments.target.emulate))
                .c_str());
    return kExitFindings;
  }
  const bool is_whole = is_bare && arguments.only.empty() && !arguments.time &&
                        !arguments.model.source && results.verdict() != Verdict::not_judged;
  results.unused_waivers = unused_waivers(project, results, is_whole);
  return end_command(arguments, results, is_bare);
}

}  // namespace

void add_check(CLI::App& app, int& status) {
  auto [check, arguments] =
      add_command(app, status, check_command, "check", "Judge a kernel on generated cases");
  add_judging(check, arguments)->required(false);
  add_option(check, "--level LEVEL", arguments.level, "quick, standard (the default) or deep");
  add_option(check, "--time SECONDS", arguments.time,
             "End each run after so long, with what it has judged")
      ->check(between(0.01, 1e8));
  check.add_option("--shard", arguments.shard, "Run part I of N, counting from 1; needs --seed")
      ->type_name("I/N");
  CLI::Option* config = add_option(check, "--config FILE", arguments.config,
                                   "The project file (default: ropecheck.toml, if it is here)");
  check.add_flag("--no-config", arguments.ignores_config, "Ignore ropecheck.toml")
      ->excludes(config);
  check.footer(R"(Examples:
  ropecheck check                            all that ropecheck.toml lists
  ropecheck check ./libmine.so --model llama-3.1-8b
  ropecheck check mine.py:rope --level quick --only reference,strides --seed 7
  ropecheck check ggml --precision strict --json result.json --junit result.xml)");
}

}  // namespace ropecheck
