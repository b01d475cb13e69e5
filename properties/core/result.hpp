#pragma once

#include <string>
#include <vector>

#include "properties/core/declaration.hpp"
#include "properties/core/finding.hpp"
#include "properties/core/tally.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {

enum class Status { passed, failed, unverified, skipped };
constexpr auto names(Status) { return name_list("passed", "failed", "unverified", "skipped"); }

/// In the order of the exit status.
enum class Verdict { passed, failed, not_judged };
constexpr auto names(Verdict) { return name_list("passed", "failed", "not_judged"); }

enum class Level { quick, standard, deep };
constexpr auto names(Level) { return name_list("quick", "standard", "deep"); }

struct PropertyResult {
  std::string name;
  Status status = Status::skipped;
  std::string reason;  ///< Why it is unverified or skipped.
  Tally tally;
  std::vector<Finding> findings;
  /// In fuzzing: failing cases that gave no finding of their own.
  Index repeats = 0;
  std::string layer_type;  ///< Empty unless the model has several.

  std::string title() const { return layer_type.empty() ? name : name + " [" + layer_type + "]"; }
};

/// Something that the run did not exercise.
struct Gap {
  std::string feature;
  std::string reason;
};

struct Fuzzing {
  bool has_coverage = false;
  int jobs = 1;
  std::string corpus;
  /// Files in the corpus at the start that are no case for this target.
  std::vector<std::string> unusable;
  Index corpus_before = 0;
  Index corpus_after = 0;
  bool interrupted = false;
};

struct Result {
  std::string target;
  Declaration declaration;
  std::optional<Model> model;
  Precision precision;  ///< As judged.
  std::uint64_t seed = 0;
  Level level = Level::standard;
  std::optional<Fuzzing> fuzzing;  ///< In place of a level.
  std::vector<PropertyResult> properties;
  Tally total;
  std::vector<Gap> not_exercised;
  /// Why the run could not judge, or could not keep what it found.
  std::vector<std::string> problems;
  Verdict verdict = Verdict::not_judged;
  double seconds = 0;

  std::string_view level_name() const { return fuzzing ? "fuzz" : name(level); }
};

}  // namespace ropecheck
