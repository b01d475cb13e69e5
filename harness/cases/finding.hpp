#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case.hpp"
#include "harness/cases/scenario.hpp"
#include "reference/precision.hpp"

namespace ropecheck {

NAMED_ENUM(FailureKind, value, nonfinite, bits, memory, accepted, result, error, crash, hang);

/// Whether the kernel gave an output, of which some elements are wrong.
constexpr bool is_wrong_output(FailureKind kind) {
  return kind == FailureKind::value || kind == FailureKind::nonfinite || kind == FailureKind::bits;
}

struct Failure {
  FailureKind kind = FailureKind::value;
  /// What should have held. It has no numbers, so it stays the same while a case shrinks.
  std::string claim;
  /// What was measured.
  std::string detail;
  /// Error / bound, where the failure has a size; else 0.
  double ratio = 0;
  /// The line of the waiver that covers it, or 0. Case files leave this out.
  int waiver = 0;

  bool same_as(const Failure& other) const {
    return kind == other.kind && claim == other.claim && waiver == other.waiver;
  }
  bool operator==(const Failure&) const = default;
};

/// The claim of a crash by SIGKILL, which comes from outside, as when memory runs out.
constexpr std::string_view kClaimNotKilled = "the worker is not killed";
constexpr std::string_view kClaimResultsLast = "a result survives later calls";
constexpr std::string_view kClaimAligned = "every access is aligned";
constexpr std::string_view kClaimSharedWritten = "no unwritten shared memory reaches a result";
constexpr std::string_view kClaimNoRace = "no race between threads reaches a result";
constexpr std::string_view kClaimAllWritten = "all of the output is written";

/// A hang or a kill may be the machine's doing, until it comes back.
inline bool may_be_the_machine(const Failure& failure) {
  return failure.kind == FailureKind::hang || failure.claim == kClaimNotKilled;
}

/// What the user asked for beyond the target's own declaration.
struct Demands {
  std::optional<Precision> precision;
  bool bitwise = false;

  bool operator==(const Demands&) const = default;
};

/// All that is needed to see a failure again. A case file holds one of these.
struct Reproducer {
  std::string property;
  Demands demands;
  /// Cases that must run first in the same process, where the fault lives in global state.
  std::vector<Case> earlier;
  Case failing;
  Failure failure;
  /// From an audit. `failing` then has the layer's spec, and one token of its q.
  std::optional<LayerScenario> in_a_model;

  bool operator==(const Reproducer&) const = default;
};

struct Diagnosis {
  /// What the kernel does in place of what it should. Empty unless that reproduces its output.
  std::string cause;
  /// Where there is no cause: what was seen.
  std::string measured;
  /// The cause without what is particular to the case, so that findings can be matched by it.
  std::string key;
  bool needs_views = false;  ///< The case passes with dense tensors.
  std::string advice;        ///< What to do about it, where that is known.

  bool operator==(const Diagnosis&) const = default;
};

struct Finding {
  Reproducer reproducer;
  Index case_index = 0;
  Index shrink_steps = 0;
  /// False if a fresh worker did not fail again, as happens with a race.
  bool confirmed = false;
  Diagnosis diagnosis;
  std::string file;  ///< Where the reproducer was saved, if it was.
  /// The file that the case came from, if it was not generated. Such a case is not shrunk.
  std::string origin;
};

}  // namespace ropecheck
