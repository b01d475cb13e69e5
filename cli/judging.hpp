// What the commands that give a verdict do alike, before and after their search.
#pragma once

#include <cstdio>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "engine/gate/gate.hpp"

namespace ropecheck {

struct JudgingArguments {
  TargetArguments target;
  ModelArguments model;
  std::optional<std::string> precision;
  std::vector<std::string> only;
  std::vector<std::string> require;
  std::optional<std::uint64_t> seed;
  std::optional<int> jobs;
  std::optional<double> timeout;
  std::string json;
  std::string junit;
  std::string findings = ".ropecheck";
  bool verbose = false;

  std::vector<std::string> destinations() const { return {json, junit}; }
  std::FILE* text() const { return text_stream(destinations()); }
};

/// Returns the option for the target.
CLI::Option* add_judging(CLI::App& command, JudgingArguments& arguments);

void add_verbose(CLI::App& command, JudgingArguments& arguments);

/// All that needs no target. Throws InputError.
GateOptions options_from(const JudgingArguments& arguments);

/// Completes the options from the target's declaration, and prints the heading.
void begin_run(const JudgingArguments& arguments, const Declaration& declaration,
               std::string_view level, GateOptions& options);

/// Those that have no file yet. A pass is not judged if one cannot be saved.
void save_findings(Result& result, const std::string& folder);

/// Names the run's target and model, and prints its report.
void end_run(const JudgingArguments& arguments, Result& result);

/// Writes the files and GitHub's output, and returns the exit status.
int end_command(const JudgingArguments& arguments, const Results& results, bool as_a_list = false);

}  // namespace ropecheck
