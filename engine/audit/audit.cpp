#include "engine/audit/audit.hpp"

#include <fmt/format.h>

#include "engine/audit/examination.hpp"
#include "engine/audit/scenarios.hpp"
#include "engine/gate/verdict.hpp"

namespace ropecheck::audit {
namespace {

/// Of each family, by level.
constexpr std::array<Index, 3> kScenarios{2, 4, 32};
constexpr Seconds kScenarioShrinkBudget{10};

Subject subject_of(const WatchedModel& watched, const Model& model) {
  Subject subject{watched.traits(), kPositionLimit / 2};
  for (const Layer& layer : model.layers) {
    const Spec& spec = layer.spec;
    subject.last_position = std::min(subject.last_position, spec.max_position_embeddings != 0
                                                                ? last_position(spec)
                                                                : Declaration{}.max_position);
    for (const Length length : thresholds(spec)) {
      if (settled_length(spec, length) != settled_length(spec, length + 1) &&
          length <= last_position(spec))
        subject.switches.push_back(length);
    }
  }
  return subject;
}

class Audit {
 public:
  Audit(WatchedModel& watched, Model model, const Options& options)
      : watched_(watched),
        options_(options),
        result_{.model = std::move(model),
                .precision = options.precision,
                .seed = options.seed,
                .level = options.level},
        plan_(plan_layers(watched, *result_.model)),
        subject_(subject_of(watched, *result_.model)),
        examiner_(watched, plan_, options.precision) {}

  Result run() {
    result_.problems = plan_.problems;
    for (const Family& family : families()) {
      PropertyResult property{.name = std::string(family.name),
                              .reason = why_skipped(family).value_or("")};
      if (property.reason.empty()) search(family, property);
      result_.properties.push_back(std::move(property));
    }
    conclude();
    return result_;
  }

 private:
  Objection why_skipped(const Family& family) const {
    if (!options_.only.empty() && std::ranges::count(options_.only, family.name) == 0)
      return "not asked for";
    if (plan_.layers.empty()) return "no layer can be judged";
    if (watched_.is_lost()) return "the model's process has died";
    return family.why_not(subject_);
  }

  void search(const Family& family, PropertyResult& property) {
    const Index count = kScenarios.at(static_cast<std::size_t>(options_.level));
    for (Index index = 0; index < count && property.findings.empty(); ++index) {
      options_.on_progress(family.name, std::ssize(result_.properties) * count + index,
                           std::ssize(families()) * count);
      const Examination seen =
          examiner_.examine(generate_scenario(family, subject_, options_.seed, index), true);
      property.coverage += seen.coverage;
      if (seen.shift != 0 && !seen.finding) shifts_.emplace(family.name, seen.shift);
      if (seen.finding) property.findings.push_back(reported(family, index, seen));
    }
  }

  /// A fault that an earlier family has shown is told once, and so not shrunk again.
  Finding reported(const Family& family, Index index, const Examination& seen) {
    Finding finding = seen.finding.value();
    const auto is_told = [&](const PropertyResult& earlier) {
      return !earlier.findings.empty() &&
             earlier.findings.front().diagnosis.key == finding.diagnosis.key;
    };
    if (!watched_.is_lost() && std::ranges::none_of(result_.properties, is_told))
      finding = examiner_.shrunk(finding, kScenarioShrinkBudget);
    finding.case_index = index;
    finding.reproducer.property = family.name;
    if (options_.precision != Precision{})
      finding.reproducer.demands.precision = options_.precision;
    if (seen.failing_layers > 0) {
      finding.reproducer.failure.detail +=
          fmt::format("; wrong in {} of {} layers", seen.failing_layers, plan_.layers.size());
    }
    return finding;
  }

  void describe_the_target() {
    Declaration& d = result_.declaration;
    d.pairings = {plan_.types.front().spec.pairing};
    if (!plan_.layers.empty()) d.dtypes = {plan_.layers.front().watched.unrotated.q.dtype()};
    d.precision = options_.precision;
    d.versions = watched_.traits().versions;
    if (watched_.traits().is_emulated) d.execution = Execution::emulated;
  }

  void conclude() {
    describe_the_target();
    reach_verdict(result_,
                  [](std::string_view name) { return name == "prefill" || name == "generate"; });
    result_.not_exercised.clear();
    for (const auto& [part, reason] : watched_.traits().left_out)
      result_.not_exercised.push_back({part, reason});
    std::vector<std::string> unjudged;
    for (const Gap& gap : result_.not_exercised) unjudged.push_back(gap.feature);
    for (const PropertyResult& property : result_.properties) {
      if (property.status != Status::unverified) continue;
      result_.not_exercised.push_back({property.name, "the model does not run it"});
      unjudged.push_back(property.name);
    }
    for (const auto* more : {&watched_.traits().caveats, &plan_.caveats})
      result_.caveats.insert(result_.caveats.end(), more->begin(), more->end());
    if (!unjudged.empty())
      result_.caveats.push_back(fmt::format("nothing judged of {}", fmt::join(unjudged, ", ")));
    if (shifts_.empty() || result_.verdict == Verdict::failed) return;
    std::vector<std::string> shifted;
    for (const auto& [family, shift] : shifts_)
      shifted.push_back(fmt::format("{} ({:+})", family, shift));
    result_.notes.push_back(fmt::format(
        "all positions of a sequence are shifted alike, which attention cannot see, in {}",
        fmt::join(shifted, ", ")));
  }

  WatchedModel& watched_;
  const Options& options_;
  Result result_;
  const LayerPlan plan_;
  Subject subject_;
  Examiner examiner_;
  std::map<std::string_view, Index> shifts_;  ///< The first that each family showed.
};

}  // namespace

Result run(WatchedModel& watched, Model model, const Options& options) {
  const auto start = std::chrono::steady_clock::now();
  Result result = Audit(watched, std::move(model), options).run();
  result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return result;
}

Replayed replay(WatchedModel& watched, const Reproducer& saved, const Precision& precision) {
  const LayerPlan plan = plan_layer(watched, saved);
  const Examination seen =
      Examiner(watched, plan, precision).examine(saved.in_a_model.value().scenario, true);
  require(seen.coverage.judged > 0,
          "the scenario was not judged: " + why_nothing_was_judged(seen.coverage));
  Replayed replayed{seen.finding, seen.coverage};
  if (replayed.finding) replayed.finding->reproducer.property = saved.property;
  return replayed;
}

}  // namespace ropecheck::audit
