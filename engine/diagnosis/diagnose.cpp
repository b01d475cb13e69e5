#include "engine/diagnosis/diagnose.hpp"

#include "engine/diagnosis/fused/diagnose.hpp"
#include "engine/diagnosis/rule_search.hpp"
#include "harness/memory/sanitizer.hpp"

namespace ropecheck {
namespace {

/// A candidate that is merely slow is taken for a hang, which at worst loses the condition.
constexpr Seconds kHangTimeout{0.2};

Diagnosis caused_by(const std::string& cause) { return {.cause = cause, .key = cause}; }

Trial for_experiments(Trial trial, const Reproducer& reproducer) {
  trial.conditions.authority = Authority::fast;
  trial.conditions.table_rows = table_rows_to_measure(trial, reproducer);
  if (reproducer.failure.kind == FailureKind::hang)
    trial.conditions.timeout = std::min(trial.conditions.timeout, kHangTimeout);
  return trial;
}

/// Failures that are their own cause.
std::string evident_cause(const Reproducer& reproducer) {
  const std::array requests{"", "an odd rotary_dim", "a rotary_dim beyond the head",
                            "a negative position", "a position past the table"};
  if (reproducer.failure.kind == FailureKind::accepted)
    return fmt::format("nothing checks for {}",
                       requests.at(static_cast<std::size_t>(reproducer.failing.invalid)));
  return reproducer.failure.claim == kClaimResultsLast
             ? "it returns memory that it keeps, and writes to it again"
             : "";
}

/// For a case that shrinking has left too large for experiments; otherwise empty.
std::string size_note(const Case& c) {
  for (const Call& call : c.calls) {
    if (const Index elements = call.sent_elements(c.spec); elements >= Index{1} << 31)
      return fmt::format("the call has {} elements: past 2^31, where a 32-bit offset overflows",
                         elements);
  }
  return "";
}

std::string symptom_of(const Failure& failure) {
  if (failure.kind == FailureKind::hang) return "it hangs";
  if (failure.kind == FailureKind::result) return "its result has the wrong shape or dtype";
  if (failure.claim == "inputs are unchanged") return "it overwrites its input";
  if (failure.claim == kClaimAligned) return "it makes a misaligned access";
  if (failure.claim == kClaimSharedWritten) return "it uses shared memory that nothing wrote";
  if (failure.claim == kClaimNoRace) return "its threads race";
  if (failure.kind == FailureKind::memory) return "it strays outside what it should touch";
  return failure.kind == FailureKind::crash ? "it crashes" : "it fails";
}

Diagnosis told(const Explanation& found, const Lab& lab, const Reproducer& reproducer) {
  const Hypothesis& rule = found.hypothesis;
  const std::string key = rule.key.empty() ? rule.cause : rule.key;
  if (!found.domain)
    return {.measured = fmt::format("in some elements, and no rule was found for which, {}; {}",
                                    rule.cause, measured_text(*lab.suspects().front(), {})),
            .key = key};
  const std::string when =
      reproducer.earlier.empty() ? found.domain->when() : "it has run the earlier cases";
  const Part part = lab.suspects().front()->asked.seen.part;
  std::string condition = (when.empty() ? "" : "when " + when + ", ") +
                          (is_q_or_k(part) ? "" : fmt::format("in {}, ", name(part))) +
                          found.domain->where();
  // The bound of the rotated channels may hide what the others show.
  const bool is_in_the_rest = std::ranges::all_of(lab.suspects(), [](const Specimen* s) {
    return s->asked.rotates && s->asked.rotated_channels_fit();
  });
  if (is_in_the_rest && (condition + rule.cause).find("channel") == std::string::npos)
    condition += "in the unrotated channels, ";
  return {.cause = condition + rule.cause, .key = condition + key};
}

/// For a failure that left no output to measure.
Diagnosis told(const Failure& failure, const std::optional<Domain>& failing) {
  if (!failing)
    return {.measured = symptom_of(failure) + ", and no size or trait of a call predicts when"};
  const std::string when = failing->when();
  return {.cause = symptom_of(failure) +
                   (when.empty() ? " in every call that was tried" : " when " + when),
          .key = when};
}

/// Of 16-bit results that each seem right, and are short on average.
bool are_truncated(const Lab& lab) {
  return !lab.evidence().empty() && std::ranges::all_of(lab.evidence(), [](const Specimen& s) {
    return !s.asked.rotates ||
           std::ranges::count(truncation_rule(2).reproduces(s.asked), false) == 0;
  });
}

}  // namespace

Diagnostician::Match Diagnostician::recognise(const Lab& lab, const Failure& failure) const {
  const KnownFault* likely = nullptr;
  for (const KnownFault& known : known_) {
    const bool is_alike = is_wrong_output(known.failure.kind) || known.failure.same_as(failure);
    if (!lab.has_wrong_output()) {
      // A relation between calls can show a fault at sizes where no one call does.
      const auto is_outside = [&](const Specimen& s) {
        return known.explanation && known.explanation->domain &&
               !known.explanation->domain->contains({s.asked.seen, 0});
      };
      if (is_wrong_output(failure.kind) && (is_alike || known.explanation) &&
          !std::ranges::all_of(lab.evidence(), is_outside))
        return {&known, true};
    } else if (known.explanation && known.explanation->covers(lab.suspects())) {
      return {&known, true};
    } else if (known.diagnosis.cause.empty()
                   ? is_alike && known.failing_calls.value_or(Domain{}).contains(
                                     {lab.suspects().front()->asked.seen, 0})
                   : known.explanation &&
                         Explanation{known.explanation->hypothesis}.covers(lab.suspects())) {
      likely = &known;
    }
  }
  return {likely, false};
}

Diagnostician::KnownFault Diagnostician::examine(const Trial& trial,
                                                 const Symptoms& symptoms) const {
  const Reproducer& reproducer = symptoms.reproducer;
  const Failure& failure = reproducer.failure;
  const bool is_live = offers(trial.declaration, Ability::further_calls);
  if (const std::string cause = evident_cause(reproducer); !cause.empty())
    return {caused_by(cause), failure};
  if (const std::string note = size_note(reproducer.failing); !note.empty())
    return {{.measured = note, .key = "past 2^31 elements"}, failure};
  Lab lab(trial, symptoms, trial.precision());
  if (is_wrong_output(failure.kind) && is_live && lab.varies_between_runs())
    return {caused_by("the same calls give other results from run to run, as with a race or "
                      "uninitialised memory"),
            failure};
  if (!symptoms.confirmed) return {{}, failure};
  const std::optional<Diagnosis> fused =
      trial.declaration.is_fused() && failure.kind <= FailureKind::memory
          ? diagnose_fused_results(trial, symptoms, lab.has_wrong_output())
          : std::nullopt;
  if (fused && !fused->cause.empty()) return {*fused, failure};
  const bool is_relation = is_wrong_output(failure.kind) && !lab.has_wrong_output();
  if (is_relation && trial.property.profile.gaussian_sample && are_truncated(lab))
    return {caused_by(truncation_rule(2).cause), failure, {{truncation_rule(2)}}};
  const auto [known, is_certain] = recognise(lab, failure);
  if (is_certain) return *known;
  const std::optional<Diagnosis> views = diagnose_strides(trial, reproducer);
  if (views && !views->cause.empty()) return {*views, failure};
  const auto known_views = std::ranges::find(
      known_, true, [](const KnownFault& each) { return each.diagnosis.needs_views; });
  if (views && known_views != known_.end()) return {known_views->diagnosis, failure};
  if (fused)
    return {{.measured = fused->measured, .key = fused->key, .needs_views = views.has_value()},
            failure};
  KnownFault found = measure_fault(trial, symptoms, lab);
  const bool is_exact =
      !found.diagnosis.cause.empty() &&
      (!found.explanation || found.explanation->hypothesis.predicts == Predicts::values);
  if (known != nullptr && !is_exact && !known->diagnosis.cause.empty()) return *known;
  if (known != nullptr && found.diagnosis.cause.empty()) found.diagnosis.key = known->diagnosis.key;
  found.diagnosis.needs_views = views.has_value();
  return found;
}

Diagnostician::KnownFault Diagnostician::measure_fault(const Trial& trial, const Symptoms& symptoms,
                                                       Lab& lab) const {
  const Reproducer& reproducer = symptoms.reproducer;
  const Failure& failure = reproducer.failure;
  if (!lab.has_wrong_output() && !is_wrong_output(failure.kind)) {
    if (const Feature* needed = fused_feature_needed(trial, reproducer))
      return {
          caused_by(fmt::format("{} in calls with {}", symptom_of(failure), needed->info().name)),
          failure};
    lab.vary();
    const std::optional<Domain> failing = failing_calls(lab);
    return {told(failure, failing), failure, std::nullopt, failing};
  }
  // Many kernels have better angles than they declare, and nearly all have an exact plane 0.
  for (const char* sharper : {"angles=f64", "recipe=pow"}) {
    if (!is_blurred_by_drift(lab)) break;
    Lab sharp(trial, symptoms, parse_precision(sharper, trial.precision()));
    const auto rule = sharp.has_wrong_output() ? find_rule(trial, symptoms, sharp) : std::nullopt;
    if (rule && rule->domain) return {told(*rule, sharp, reproducer), failure, rule};
  }
  const std::string key = fmt::format("wrong results {}", known_.size());
  if (!lab.has_wrong_output())
    return {{.measured = "the new results of each call are right by themselves", .key = key},
            failure};
  if (const auto rule = find_rule(trial, symptoms, lab))
    return {told(*rule, lab, reproducer), failure, rule};
  const std::optional<Domain> failing = failing_calls(lab);
  const std::string when = failing.value_or(Domain{}).when();
  const Specimen& shown = *lab.suspects().front();
  return {{.measured = measured_text(shown, lab.trace(shown, 1)) +
                       (when.empty() ? "" : "; results are wrong when " + when),
           .key = key},
          failure,
          std::nullopt,
          failing};
}

Diagnosis Diagnostician::diagnose(const Trial& trial, const Symptoms& symptoms) {
  const Failure& failure = symptoms.reproducer.failure;
  // A crash is costly to repeat. Other properties cut their calls up, so that the sizes of their
  // cases tell no two crashes apart.
  const Case& c = symptoms.reproducer.failing;
  const Observation call{.spec = c.spec, .call = c.calls.back()};
  const auto same = std::ranges::find_if(known_, [&](const KnownFault& known) {
    return !is_wrong_output(failure.kind) && !known.explanation && known.failure.same_as(failure) &&
           (trial.property.name != sender().name ||
            known.failing_calls.value_or(Domain{}).contains({call, 0}));
  });
  if (same != known_.end()) return same->diagnosis;
  KnownFault found = examine(for_experiments(trial, symptoms.reproducer), symptoms);
  if (const std::string summary = sanitizer_summary(failure.detail); !summary.empty()) {
    Diagnosis& d = found.diagnosis;
    d = {d.cause.empty() ? summary : fmt::format("{} ({})", d.cause, summary), "",
         d.cause.empty() ? summary : d.key, d.needs_views};
  }
  return known_.emplace_back(std::move(found)).diagnosis;
}

std::optional<Diagnosis> Diagnostician::reconsider(const Trial& trial, const Symptoms& symptoms,
                                                   const Diagnosis& first) const {
  const auto has_cause = [&](const KnownFault& known) {
    return !known.diagnosis.cause.empty() && known.diagnosis.needs_views == first.needs_views;
  };
  const auto other = std::ranges::find_if(known_, has_cause);
  const Failure& failure = symptoms.reproducer.failure;
  if (other == known_.end()) return std::nullopt;
  if (first.needs_views) return other->diagnosis;
  const Trial quick = for_experiments(trial, symptoms.reproducer);
  if (failure.kind > FailureKind::memory && quick.conditions.table_rows == TableRows::named)
    return std::nullopt;
  Diagnostician with_causes;
  std::ranges::copy_if(known_, std::back_inserter(with_causes.known_), has_cause);
  const KnownFault* known =
      with_causes.recognise(Lab(quick, symptoms, trial.precision()), failure).fault;
  return known == nullptr ? std::nullopt : std::optional(known->diagnosis);
}

}  // namespace ropecheck
