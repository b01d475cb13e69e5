#include "properties/diagnosis/diagnose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <complex>

#include "properties/diagnosis/evidence.hpp"
#include "properties/diagnosis/hypothesis.hpp"
#include "properties/diagnosis/strides.hpp"
#include "properties/diagnosis/trigger.hpp"
#include "properties/harness/sanitizer.hpp"

namespace ropecheck {
namespace {

/// A candidate that is merely slow is taken for a hang, which at worst loses the trigger.
constexpr Seconds kHangTimeout{0.2};
constexpr int kMostTraits = 3;
constexpr Index kVectorsOfALargeCall = 1024;
/// A hypothesis with exceptions is worth mentioning if it fits so many wrong tensors.
constexpr std::size_t kFewestExplained = 8;

bool reproduces(const Hypothesis& hypothesis, const Reading& reading) {
  try {
    return hypothesis.reproduces(reading);
  } catch (const InputError&) {
    return false;
  }
}

Hypotheses hypotheses_for(Target& target, const Conditions& conditions, const Evidence& evidence,
                          const Reading& subject, std::span<const Case> earlier) {
  Hypotheses all;
  add_output_hypotheses(subject, all);
  if (subject.seen.part == Part::stored_keys) {
    add_cache_hypotheses(all);
    return all;
  }

  if (subject.seen.part == Part::v) return all;
  add_stale_spec_hypotheses(earlier, all);
  add_spec_hypotheses(subject, all);
  add_position_hypotheses(subject, all);
  add_arithmetic_hypotheses(subject, all);
  const Reading* widest = &subject;
  for (const Reading& reading : evidence.wrong) {
    if (reading.spec.planes() > widest->spec.planes()) widest = &reading;
  }
  try {
    add_measured_hypotheses(subject,
                            measure(target, conditions, widest->seen.spec, widest->x.dtype()), all);
  } catch (const Unmeasurable&) {  // The others may still fit.
  }
  add_spectrum_hypotheses(target, conditions, *widest, all);
  add_precision_hypotheses(subject, all);
  return all;
}

struct Explanation {
  std::string cause;
  std::vector<const Reading*> explained;
  /// Right calls that it would make wrong.
  std::vector<const Reading*> exceptions;
};

/// What sets the explained calls apart from the exceptions, or nothing.
std::string condition_of(const Explanation& explanation) {
  using Trait = std::string (*)(const Observation&);
  const std::array<Trait, 11> traits{
      [](const Observation& o) -> std::string {
        return o.part == Part::q ? "q" : (o.part == Part::v ? "V" : "k");
      },
      [](const Observation& o) -> std::string {
        return o.call.inverse ? "the inverse" : "the forward pass";
      },
      [](const Observation& o) { return std::string(name(o.x.dtype())); },
      [](const Observation& o) -> std::string {
        return o.call.tokens == 1 ? "calls of one token" : "calls of several tokens";
      },
      [](const Observation& o) -> std::string {
        return o.call.storage.in_place ? "in-place calls" : "calls with a separate output";
      },
      [](const Observation& o) -> std::string {
        return o.spec.rotary_dim < o.spec.head_dim ? "partial rotation" : "whole heads";
      },
      [](const Observation& o) -> std::string {
        return o.spec.axes == Axes::single ? "specs with one axis" : "specs with several axes";
      },
      [](const Observation& o) { return std::string(name(o.spec.pairing)) + " pairing"; },
      [](const Observation& o) -> std::string {
        return o.call.batch == 1 ? "calls of one row" : "calls of several rows";
      },
      [](const Observation& o) {
        return "schedule " + std::string(name(o.spec.schedule.family()));
      },
      [](const Observation& o) -> std::string {
        return o.x.shape().vectors() * o.call.token_step >= kVectorsOfALargeCall ? "large calls"
                                                                                 : "small calls";
      }};
  std::vector<const Reading*> exceptions = explanation.exceptions;
  std::string condition;
  // Each step takes the shared trait that rules out the most exceptions.
  for (int step = 0; step < kMostTraits && !exceptions.empty(); ++step) {
    std::vector<const Reading*> fewest = exceptions;
    std::string chosen;
    for (const Trait trait : traits) {
      const std::string value = trait(explanation.explained.front()->seen);
      const auto lacks = [&](const Reading* reading) { return trait(reading->seen) != value; };
      std::vector<const Reading*> rest = exceptions;
      std::erase_if(rest, lacks);
      if (rest.size() < fewest.size() && std::ranges::none_of(explanation.explained, lacks))
        std::tie(fewest, chosen) = std::pair(rest, value);
    }
    exceptions = fewest;
    condition += (step == 0 ? "" : " and ") + chosen;
  }
  return exceptions.empty() ? condition : "";
}

/// Under a narrow trigger there are exceptions to any hypothesis, and the simplest is taken.
Explanation explain(const Hypotheses& hypotheses, const Evidence& evidence, bool is_narrow) {
  const bool subtle = evidence.wrong.empty();
  const std::vector<Reading>& suspects = subtle ? evidence.own : evidence.wrong;
  // What is wrong only where planes are passed over would fit any hypothesis about planes.
  const auto shows_nothing = [](const Reading& r) {
    return r.seen.part != Part::v && r.unrotated_channels_fit() &&
           r.every_plane(&PlaneSample::is_right);
  };
  if (!subtle && std::ranges::all_of(suspects, shows_nothing)) return {};
  Explanation best;
  // Explaining other failures counts first, and then not predicting failures where there are none.
  const auto merit = [](const Explanation& e) {
    return std::pair(std::ssize(e.explained), -std::ssize(e.exceptions));
  };
  for (const Hypothesis& hypothesis : hypotheses) {
    const auto fits = [&](const Reading& reading) { return reproduces(hypothesis, reading); };
    if (subtle != hypothesis.is_subtle || (!best.cause.empty() && hypothesis.is_last_resort) ||
        !std::ranges::all_of(suspects, fits))
      continue;
    Explanation candidate{hypothesis.cause};
    if (subtle) return candidate;
    for (const Reading& reading : suspects) candidate.explained.push_back(&reading);
    for (const Reading& reading : evidence.wrong_elsewhere) {
      if (fits(reading)) candidate.explained.push_back(&reading);
    }
    for (const Reading& reading : evidence.right) {
      const bool comparable =
          std::max(reading.seen.part, Part::k) == std::max(suspects.front().seen.part, Part::k);
      if (comparable && !is_narrow && !fits(reading)) candidate.exceptions.push_back(&reading);
    }
    if (merit(candidate) > merit(best)) best = std::move(candidate);
  }
  return best;
}

std::string range_text(std::string_view noun, Index first, Index last, Index size) {
  if (size == 1) return "";
  if (last - first + 1 == size) return fmt::format(", across all {} {}s", size, noun);
  return first == last ? fmt::format(", in {} {} of {}", noun, first, size)
                       : fmt::format(", within {}s {} to {} of {}", noun, first, last, size);
}

/// Where the reading is wrong, and by how much in one plane.
std::string measured_text(const Reading& reading) {
  const Shape shape = reading.x.shape();
  std::array<Index, 4> first{};
  std::array<Index, 4> last{};
  Index wrong = 0;
  std::string example;
  reading.every_plane([&](const PlaneSample& plane) {
    if (plane.is_right()) return true;
    const Index token = plane.vector / shape.heads;
    const std::array<Index, 4> place{token / shape.tokens, token % shape.tokens,
                                     plane.vector % shape.heads, plane.plane};
    for (std::size_t i = 0; i < place.size(); ++i) {
      first.at(i) = wrong == 0 ? place.at(i) : std::min(first.at(i), place.at(i));
      last.at(i) = std::max(last.at(i), place.at(i));
    }
    const Pair<long double> exact = plane.rotors[plane.plane].turn(plane.x);
    const auto ratio =
        std::complex(plane.y.first, plane.y.second) / std::complex(exact.first, exact.second);
    if (wrong++ == 0) {
      example = std::isfinite(std::abs(ratio)) ? fmt::format(
                                                     "the first is turned {:+.3g} rad too far and "
                                                     "is {:.4g} times as long as it should be",
                                                     std::arg(ratio), std::abs(ratio))
                                               : "the first is not a multiple of the exact result";
    }
    return true;
  });
  if (wrong == 0) return "";
  return fmt::format("in a call like this one, {} of {} planes of {} are wrong{}{}{}{}; {}", wrong,
                     shape.vectors() * reading.spec.planes(),
                     reading.seen.part == Part::q ? "q" : "k",
                     range_text("row", first[0], last[0], shape.batch),
                     range_text("token", first[1], last[1], shape.tokens),
                     range_text("head", first[2], last[2], shape.heads),
                     range_text("plane", first[3], last[3], reading.spec.planes()), example);
}

std::string symptom_of(const Failure& failure) {
  if (failure.kind == FailureKind::hang) return "it hangs";
  if (failure.kind == FailureKind::memory) return "it strays outside what it should touch";
  return failure.kind == FailureKind::crash ? "it crashes" : "it fails";
}

Diagnosis caused_by(const std::string& cause) { return {.cause = cause, .key = cause}; }

/// A hypothesis that predicts failures which do not happen is a cause only if something sets them
/// apart.
Diagnosis qualified(const Explanation& found, const Trigger& trigger) {
  Diagnosis diagnosis = caused_by(found.cause);
  // A mistake's numbers, and the traits that it was seen with, vary from case to case.
  std::erase_if(diagnosis.key, [](char c) {
    return std::string_view("0123456789.e+").find(c) != std::string_view::npos;
  });
  if (trigger.is_narrow)
    return {.cause = fmt::format("when {}, {}", trigger.text, found.cause),
            .key = trigger.text + diagnosis.key};
  if (found.exceptions.empty()) return diagnosis;
  const std::string condition = condition_of(found);
  if (condition.empty() && found.explained.size() < kFewestExplained) return {};
  if (condition.empty())
    return {.measured = "this output, though not every other, is as if " + found.cause};
  diagnosis.cause = fmt::format("in {}, {}", condition, found.cause);
  return diagnosis;
}

std::string unchecked(Invalid request) {
  const std::array requests{"", "an odd rotary_dim", "a rotary_dim beyond the head",
                            "a negative position", "a position past the table"};
  return fmt::format("nothing checks for {}", requests.at(static_cast<std::size_t>(request)));
}

/// Of the largest wrong call.
std::string measured_text(const std::vector<Reading>& wrong) {
  const auto richest =
      std::ranges::max_element(wrong, {}, [](const Reading& r) { return r.x.shape().elements(); });
  return richest == wrong.end() || richest->seen.part == Part::v ? "" : measured_text(*richest);
}

}  // namespace

Diagnosis diagnose(Target& target, const Declaration& declaration, const Conditions& conditions,
                   const Property& property, const Symptoms& symptoms) {
  const Reproducer& reproducer = symptoms.reproducer;
  const Failure& failure = reproducer.failure;
  if (failure.kind == FailureKind::accepted)
    return caused_by(unchecked(reproducer.failing.invalid));
  if (const std::string summary = sanitizer_summary(failure.detail); !summary.empty())
    return caused_by(summary);
  Conditions hurried = conditions;
  hurried.authority = Authority::fast;
  if (failure.kind == FailureKind::hang)
    hurried.timeout = std::min(conditions.timeout, kHangTimeout);
  if (failure.kind < FailureKind::memory && !symptoms.is_recorded &&
      varies_between_runs(target, hurried, property, symptoms))
    return caused_by(
        "the same calls give other results from run to run, as with a race or uninitialised "
        "memory");
  if (!symptoms.confirmed) return {};
  if (const auto found = diagnose_strides(target, declaration, hurried, property, reproducer))
    return *found;

  Trigger trigger;
  if (!reproducer.earlier.empty()) {
    // After earlier cases, a size may matter only by being the same as theirs. A call that is near
    // the timeout seems to need them by chance.
    if (failure.kind != FailureKind::hang) trigger = {"it has run the earlier cases", true};
  } else if (!symptoms.is_recorded) {
    trigger = find_trigger(declaration, reproducer.failing, symptoms.original, [&](const Case& c) {
      const Outcome outcome = run_case(target, hurried, property, c);
      return outcome.failure || outcome.tally.calls > 0 ? std::optional(outcome.failure.has_value())
                                                        : std::nullopt;
    });
  }
  std::string measured;
  if (failure.kind <= FailureKind::memory) {
    const Evidence evidence(target, declaration, hurried, property, symptoms);
    // Only a test of averages fails on calls that each seem right for a reason that they show.
    const auto& suspects =
        evidence.wrong.empty() && property.aim.gaussian_sample ? evidence.own : evidence.wrong;
    const Explanation found = suspects.empty()
                                  ? Explanation{}
                                  : explain(hypotheses_for(target, hurried, evidence,
                                                           suspects.front(), reproducer.earlier),
                                            evidence, trigger.is_narrow);
    Diagnosis diagnosis = found.cause.empty() ? Diagnosis{} : qualified(found, trigger);
    if (diagnosis != Diagnosis{}) return diagnosis;
    // The others are other files.
    const bool own_alone = symptoms.is_recorded && !evidence.wrong.empty();
    measured = own_alone ? measured_text(evidence.wrong.front()) : measured_text(evidence.wrong);
  }
  const std::string& rule = trigger.text;
  if (rule.empty())
    return {.measured = measured.empty()
                            ? "no known mistake gives this, and no rule on a size predicts it"
                            : measured};
  if (failure.kind >= FailureKind::memory)
    return caused_by(fmt::format("{} when {}", symptom_of(failure), rule));
  return {.measured = fmt::format("{}{}cases like this one fail when {}", measured,
                                  measured.empty() ? "" : "; ", rule)};
}

}  // namespace ropecheck
