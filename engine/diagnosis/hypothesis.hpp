// Rules that a wrong kernel may follow. Each is fitted to a measurement of the subject, a wrong
// output, and none knows of any particular kernel.
#pragma once

#include <fmt/core.h>

#include "engine/diagnosis/lab.hpp"
#include "engine/results/identity.hpp"

namespace ropecheck {

/// What a hypothesis predicts, from the most to the least.
enum class Predicts {
  values,
  a_family,  ///< Some member of a family of results, of which the right ones are another.
  rounding   ///< Only how large the error is.
};

struct Hypothesis {
  std::string cause;
  /// The elements that it gives. It may throw InputError if it makes no spec.
  std::function<Marks(Interpretation)> reproduces;
  Predicts predicts = Predicts::values;
  /// What stays of the cause from case to case, if not all of it does.
  std::string key;
  std::optional<Precision> precision;  ///< The one that it suggests.
};

/// Where several fit equally well, the earliest is taken.
using Hypotheses = std::vector<Hypothesis>;

/// The hypothesis that the kernel is right under a changed interpretation.
inline Hypothesis as_if(std::string cause, std::function<void(Interpretation&)> change) {
  return {std::move(cause), [change = std::move(change)](Interpretation r) {
            change(r);
            return r.marks();
          }};
}

inline Hypothesis with_form(std::string cause, const std::function<void(NormalForm&)>& change) {
  return as_if(std::move(cause), [change](Interpretation& r) { r.reshape = change; });
}

inline Hypothesis by_plane(std::string cause, std::function<Pair<bool>(const PlaneSample&)> holds) {
  return {std::move(cause),
          [holds = std::move(holds)](const Interpretation& r) { return r.marks(holds); }};
}

/// Adds to `marks` what `more` gives.
inline void add_marks(Marks& marks, const Marks& more) {
  std::transform(marks.begin(), marks.end(), more.begin(), marks.begin(), std::logical_or{});
}

/// That each element has the angle of some one of several accounts.
void add_any_of(const Interpretation& subject, Hypotheses& all, std::string cause,
                Index (*count)(const Interpretation&), void (*change)(Interpretation&, Index));

void add_output_rules(const Specimen& subject, Hypotheses& all);
void add_spec_rules(const Interpretation& subject, std::span<const Case> earlier, Hypotheses& all);
/// For a kernel that differs from the spec in several things at once.
void add_measured_spec(const Measurement& measured, Hypotheses& all);
void add_cache_rules(const Interpretation& subject, Hypotheses& all);
void add_axis_rules(const Interpretation& subject, Hypotheses& all);
void add_grid_rules(const Interpretation& subject, Hypotheses& all);
void add_sequence_rules(const Interpretation& subject, Hypotheses& all);
void add_coordinate_rules(const Interpretation& subject, Hypotheses& all);
void add_table_rules(const Interpretation& subject, Hypotheses& all);
void add_position_rules(const Interpretation& subject, Hypotheses& all);
void add_gain_rules(const Interpretation& subject, Hypotheses& all);
void add_frequency_rules(const Interpretation& subject, Hypotheses& all);
void add_formula_rules(const Interpretation& subject, Hypotheses& all);
void add_source_rules(const Interpretation& subject, std::span<const Trace> traces,
                      Hypotheses& all);
void add_rounding_rules(const Interpretation& subject, std::span<const Trace> traces,
                        Hypotheses& all);
void add_precision_rules(const Interpretation& subject, Hypotheses& all);

/// For results of `bytes` bytes. It fits half of all rightly rounded ones too.
Hypothesis truncation_rule(int bytes);

/// What was measured of a wrong output, in plain words.
std::string measured_text(const Specimen& wrong, std::span<const Trace> traces);

}  // namespace ropecheck
