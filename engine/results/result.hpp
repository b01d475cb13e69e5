#pragma once

#include <string>
#include <vector>

#include "harness/cases/coverage.hpp"
#include "harness/cases/declaration.hpp"
#include "harness/cases/finding.hpp"
#include "harness/cases/waiver.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {

NAMED_ENUM(Status, passed, failed, unverified, skipped, waived);

/// In the order of the exit status.
NAMED_ENUM(Verdict, passed, failed, not_judged);

NAMED_ENUM(Level, quick, standard, deep);

struct PropertyResult {
  std::string name;
  Status status = Status::skipped;
  std::string reason;  ///< Why it is unverified or skipped.
  /// The run meant to generate cases for it, whether or not it came to that.
  bool is_due = false;
  Coverage coverage;
  /// Of saved cases, which cannot make a pass. The verdict adds it to `coverage`.
  Coverage saved;
  std::vector<Finding> findings;
  std::vector<Finding> waived;
  std::map<int, Index> waived_cases;  ///< By the waiver's line.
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
  bool has_code_coverage = false;
  int jobs = 1;
  std::string corpus;
  /// Files in the corpus at the start that are no case for this target.
  std::vector<std::string> unusable;
  Index corpus_before = 0;
  Index corpus_after = 0;
  bool interrupted = false;
};

/// Part `index` of `count`, from 1.
struct Shard {
  Index index = 1;
  Index count = 1;
};

struct Regressions {
  Index run = 0;
  std::vector<std::string> left_out;  ///< Each file, and why.
};

struct Result {
  std::string target;
  std::string target_flags;  ///< What `replay` needs besides the name, each after a space.
  Declaration declaration;
  std::string model_name;
  std::optional<Model> model;
  Precision precision;  ///< As judged.
  std::uint64_t seed = 0;
  Level level = Level::standard;
  std::optional<Fuzzing> fuzzing;  ///< In place of a level.

  Index cases_left = 0;  ///< Of the level's, when the time ran out.
  Shard shard;
  Regressions regressions;
  std::vector<Waiver> waivers;  ///< The waivers that applied to this run.
  std::vector<PropertyResult> properties;
  Coverage total;
  std::vector<Gap> not_exercised;
  /// Why the run could not judge, or could not keep what it found.
  std::vector<std::string> problems;
  /// What was left out, and does not spoil a pass.
  std::vector<std::string> warnings;
  /// What was seen, and is no fault.
  std::vector<std::string> notes;
  /// What a pass rests on, and a reader might not expect.
  std::vector<std::string> caveats;
  Verdict verdict = Verdict::not_judged;
  double seconds = 0;

  std::string_view level_name() const {
    if (declaration.is_recorded) return "files";
    return fuzzing ? "fuzz" : name(level);
  }
  std::string reason_for(const Finding& waived) const;
};

/// The runs of one command.
struct Results {
  std::vector<Result> runs;
  std::string project_file;
  /// Waivers that applied to a whole run, or to none of a whole project's, and covered no failure.
  std::vector<Waiver> unused_waivers;

  /// Findings outweigh a run that could not judge.
  Verdict verdict() const;
};

/// For a Result or an Accuracy whose verdict is in: a failure stands, and a pass does not.
void add_late_problem(auto& judged, std::string problem) {
  judged.problems.push_back(std::move(problem));
  if (judged.verdict == Verdict::passed) judged.verdict = Verdict::not_judged;
}

}  // namespace ropecheck
