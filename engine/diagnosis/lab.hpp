// Experiments on a failing kernel. The calls that it got wrong are taken out of the property that
// found them, made roomy enough for mistakes to differ, and then varied.
#pragma once

#include "engine/diagnosis/interpretation.hpp"

namespace ropecheck {

struct Symptoms {
  const Reproducer& reproducer;
  bool confirmed = false;
  /// The case before it was shrunk, if known.
  std::optional<Case> original;
  /// Other cases of the property, passed or failed.
  std::vector<Case> others;
};

/// An observation with its verdict. A call that gave no output to judge has one mark.
struct Specimen {
  Interpretation asked;
  Marks right;

  bool is_wrong() const { return std::ranges::count(right, false) > 0; }
};

/// One term of an output element. Vectors count the q heads of a token, and then its k heads.
struct Source {
  Index vector;
  Index channel;
  double weight;
};

/// The inputs that an element of an output was made of.
struct Trace {
  Index element;
  std::vector<Source> sources;
};

/// All of them, if the failing case goes wrong in another way once the rows that it does not name
/// hold their values too: the kernel then reads one of those.
TableRows table_rows_to_measure(Trial trial, const Reproducer& reproducer);

class Lab {
 public:
  /// With `whole_calls` it only asks whether a call fails, as it does where there is no output.
  enum class Marking { elements, whole_calls };

  /// Judges outputs at this precision.
  Lab(const Trial& trial, const Symptoms& symptoms, const Precision& precision,
      Marking marking = Marking::elements);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  /// The wrong tensors of the failing case, and last the roomy one. A cause must give them all.
  const std::vector<const Specimen*>& suspects() const { return suspects_; }
  const std::deque<Specimen>& evidence() const { return evidence_; }
  /// False if no output is wrong, as after a crash: then evidence is only of calls that fail.
  bool has_wrong_output() const { return has_wrong_output_; }

  /// Adds calls that differ from the failing ones in one thing.
  void vary();
  /// Adds calls that differ from earlier wrong ones in several things.
  void mix_variations();
  /// Sends unit inputs to find the sources of some wrong elements of the first or the last suspect.
  std::vector<Trace> trace(const Specimen& suspect, Index elements);
  /// Whether fresh workers answer the same calls with different results, of which one is wrong.
  bool varies_between_runs();

 private:
  /// Adds to the evidence, and gives a specimen of the last call that shows the failure.
  const Specimen* run(const Case& c, const Property& property);
  const Specimen* run(const Case& c) { return run(c, *carrier_); }
  Case edited(Case c, const Edit& edit) const;
  bool has_whole_tables() const { return trial_.conditions.table_rows == TableRows::all; }
  /// Keeps the first of these edits under which `roomy_` still fails.
  bool keep_first(const std::vector<Edit>& edits);
  bool isolate(const Observation& wrong);
  void enrich();
  /// Adds calls that close in on the lowest position at which results are wrong.
  void bisect_positions();

  const Trial& trial_;
  const Symptoms& symptoms_;
  Precision precision_;
  const Property* carrier_ = &sender();
  Observations seen_;
  std::deque<Specimen> evidence_;
  std::vector<const Specimen*> suspects_;
  const Specimen* subject_ = nullptr;  ///< Of `roomy_`.
  bool has_wrong_output_ = true;
  std::optional<Case> small_;  ///< Empty unless the failure comes back without its property.
  Case roomy_;
  std::vector<Case> tried_;
  std::vector<Case> failed_;
  static constexpr Index kElementsOfAStage = Index{1} << 20;
  /// After a crash or a hang, a worker must be started again.
  static constexpr int kDeathsOfAStage = 6;
  Index elements_left_ = kElementsOfAStage;
  int deaths_left_ = kDeathsOfAStage;
  std::uint64_t draws_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ropecheck
