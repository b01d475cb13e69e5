// The subcommands, apart from the parsing of their arguments. Each returns its exit status, or
// throws InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reference/config/model.hpp"

namespace ropecheck {

constexpr int kExitPassed = 0;
constexpr int kExitFindings = 1;
constexpr int kExitNotJudged = 2;
constexpr double kDefaultTimeout = 10;

struct TargetArguments {
  std::string name;
  /// From the Python package, whose process is the worker: its socket, its arena and its stderr.
  std::vector<int> attach;
};

struct ModelArguments {
  std::optional<std::string> source;
  Overrides overrides;
};

struct JudgingArguments {
  TargetArguments target;
  ModelArguments model;
  std::optional<std::string> precision;
  std::vector<std::string> only;
  std::vector<std::string> require;
  std::optional<std::uint64_t> seed;
  std::optional<int> jobs;
  double timeout = kDefaultTimeout;
  std::string json;
  std::string junit;
  std::string findings = ".ropecheck";
};

struct CheckArguments : JudgingArguments {
  std::string level = "standard";
};
int check_command(const CheckArguments& arguments);

struct FuzzArguments : JudgingArguments {
  std::optional<double> time;
  std::optional<std::int64_t> cases;
  std::optional<std::string> corpus;
  bool stops_at_first = false;
};
int fuzz_command(FuzzArguments arguments);

struct ReplayArguments {
  std::string file;
  TargetArguments target;
  std::optional<std::string> precision;
  double timeout = kDefaultTimeout;
};
int replay_command(const ReplayArguments& arguments);

struct IdentifyArguments {
  TargetArguments target;
  ModelArguments model;
  double timeout = kDefaultTimeout;
  std::string json;
};
int identify_command(const IdentifyArguments& arguments);

struct SpecArguments {
  ModelArguments model;
  std::string json;
};
int spec_command(const SpecArguments& arguments);

/// An empty `topic` lists all.
int list_command(const std::string& topic);

}  // namespace ropecheck
