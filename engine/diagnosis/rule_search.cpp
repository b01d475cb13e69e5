#include "engine/diagnosis/rule_search.hpp"

#include "engine/measurement/measurement.hpp"

namespace ropecheck {
namespace {

constexpr Index kElementsTraced = 20;

Hypotheses hypotheses_for(const Trial& trial, Lab& lab, const Reproducer& reproducer) {
  const Specimen& subject = *lab.suspects().back();
  const Interpretation& asked = subject.asked;
  const std::vector<Trace> traces = lab.trace(subject, kElementsTraced);
  Hypotheses all;
  add_output_rules(subject, all);
  if (asked.rotates) {
    add_table_rules(asked, all);
    add_cache_rules(asked, all);
    add_spec_rules(asked, reproducer.earlier, all);
    add_gain_rules(asked, all);
    if (asked.spec.axis_count() > 1 && is_q_or_k(asked.seen.part)) add_axis_rules(asked, all);
    add_grid_rules(asked, all);
    add_sequence_rules(asked, all);
    add_coordinate_rules(asked, all);
    add_position_rules(asked, all);
    add_frequency_rules(asked, all);
    add_formula_rules(asked, all);
    add_source_rules(asked, traces, all);
    try {
      add_measured_spec(measure(trial.target, trial.conditions, asked.seen.spec, asked.x.dtype()),
                        all);
    } catch (const Unmeasurable&) {  // Another rule may still fit.
    }
  }
  add_rounding_rules(asked, traces, all);
  if (asked.rotates) add_precision_rules(asked, all);
  return all;
}

/// Whether the wrong planes err to both sides, or by no more than a few roundings to f32. A mistake
/// turns them all one way, or stretches them all.
bool looks_like_rounding(const Lab& lab) {
  std::array<double, 2> sides{};
  for (const Specimen* s : lab.suspects()) {
    s->asked.for_each_plane([&](const PlaneSample& p) {
      const std::complex<double> error = std::log(p.excess());
      const double angle = p.frequency * static_cast<double>(p.position);
      if (p.is_right() || std::abs(error) < 0x1p-22 * (1 + std::fabs(angle))) return;
      const double side =
          std::fabs(error.real()) > std::fabs(error.imag()) ? error.real() : error.imag() * angle;
      ++sides.at(side < 0 ? 0 : 1);
    });
  }
  return sides[0] + sides[1] < 8 || std::ranges::min(sides) > (sides[0] + sides[1]) / 20;
}

/// A result that is just past its bound is near some member of any family.
bool is_far_off(const Lab& lab) {
  bool is_far = false;
  for (const Specimen* s : lab.suspects()) {
    is_far |= s->asked.rotated_channels_fit();
    s->asked.for_each_plane([&](const PlaneSample& p) {
      is_far |= !p.is_right() && !(std::abs(p.excess() - 1.0) < 16 * p.noise());
    });
  }
  return is_far;
}

/// Advice that would let a wrong position pass is worse than none.
bool may_suggest(const Precision& looser, const Trial& trial, const Symptoms& symptoms,
                 const Lab& lab) {
  Interpretation shown = lab.suspects().front()->asked;
  bool resolves = true;
  shown.precision = looser;
  const Bounds bounds = shown.bounds();
  lab.suspects().front()->asked.for_each_plane([&](const PlaneSample& p) {
    resolves &= p.is_right() || bounds.resolves(p.position, bounds.form().planes[p.plane].axis);
  });
  Conditions conditions = trial.conditions;
  conditions.demands.precision = looser;
  // The room for a drift can hide noise in single elements, so lengths are judged too.
  const auto passes = [&](const Case& c) {
    return std::ranges::none_of(std::array{"orthogonality", "reference"}, [&](const char* name) {
      const Property& property = find_property(name);
      return !property.why_not(trial.declaration, c) &&
             run_case(trial.target, conditions, property, c).failure;
    });
  };
  return resolves && std::ranges::all_of(symptoms.others, passes);
}

}  // namespace

std::optional<Explanation> find_rule(const Trial& trial, const Symptoms& symptoms, Lab& lab) {
  lab.vary();
  lab.mix_variations();
  const bool is_as_declared = lab.suspects().front()->asked.precision == trial.precision();
  return explain(hypotheses_for(trial, lab, symptoms.reproducer), lab, [&](const Hypothesis& each) {
    if (each.predicts == Predicts::a_family) return is_far_off(lab);
    return each.predicts == Predicts::values ||
           (is_as_declared && looks_like_rounding(lab) &&
            (!each.precision || may_suggest(*each.precision, trial, symptoms, lab)));
  });
}

bool is_blurred_by_drift(const Lab& lab) {
  bool is_blurred = true;
  for (const Specimen* s : lab.suspects()) {
    s->asked.for_each_plane([&](const PlaneSample& p) {
      is_blurred &= p.is_right() || std::abs(p.excess() - 1.0) < 16 * p.rotor().swing;
    });
  }
  return is_blurred &&
         (lab.suspects().empty() || !lab.suspects().front()->asked.rotated_channels_fit());
}

}  // namespace ropecheck
