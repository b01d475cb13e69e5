#include "engine/audit/examination.hpp"

#include "engine/audit/causes.hpp"
#include "engine/audit/scenarios.hpp"
#include "reference/length.hpp"

namespace ropecheck::audit {

Finding Examiner::finding_at(const JudgedLayer& layer, const Scenario& scenario,
                             Failure failure) const {
  const Tensor& q = layer.watched.unrotated.q;
  const Call one_token{.dtype = q.dtype(), .q_heads = q.shape().heads, .positions = {0}};
  return {.reproducer = {.failing = {layer.spec.value_or(plan_.types.front().spec), {one_token}},
                         .failure = std::move(failure),
                         .in_a_model =
                             LayerScenario{layer.watched.name, layer.spec.has_value(), scenario}},
          .confirmed = true};
}

std::optional<Diagnosis> Examiner::probed_cause(const JudgedLayer& layer, LayerPart part) {
  constexpr Index kTokens = 24;
  const Spec& spec = layer.spec.value();
  RotatedTokens tokens;
  for (const Index jump : {0, 100, 500, 2000, 8000, 30000}) {
    const bool is_in_reach = model_.traits().takes_positions &&
                             jump + kTokens <= last_position(spec) &&
                             settled_length(spec, jump + kTokens) == settled_length(spec, 0);
    if (jump != 0 && !is_in_reach) break;
    const Scenario probe{
        .steps = {{.tokens = kTokens}}, .hands_positions = jump != 0, .jump = jump};
    const Sighting sighting = model_.run(probe);
    if (sighting.inputs.empty()) return std::nullopt;
    tokens.add(LayerJudge(layer, probe, sighting.inputs.at(layer.watched.name), bounds_), 0, part);
  }
  return rotation_cause(layer, tokens, bounds_.precision());
}

Diagnosis Examiner::cause_in_the_rotation(const LayerJudge& judge, const Mistake& mistake) {
  const JudgedLayer& layer = judge.layer();
  if (!layer.spec || mistake.part > LayerPart::k) return rotation_cause(judge, mistake);
  const auto [known, is_new] = probed_.try_emplace({layer.watched.name, mistake.part});
  if (is_new) known->second = probed_cause(layer, mistake.part);
  return known->second ? *known->second : rotation_cause(judge, mistake);
}

Examination Examiner::examine(const Scenario& scenario, bool in_depth) {
  const Sighting sighting = model_.run(scenario);
  const auto calls = std::ssize(scenario.calls());
  Examination result{
      {.cases = 1, .calls = calls, .launches = sighting.launches, .most_calls = calls}};
  if (sighting.declined) {
    result.coverage.declined[*sighting.declined] = 1;
    return result;
  }
  if (sighting.failure) {
    const auto layer = std::ranges::find(plan_.layers, sighting.failed_layer,
                                         [](const JudgedLayer& each) { return each.watched.name; });
    result.finding = finding_at(layer != plan_.layers.end() ? *layer : plan_.layers.front(),
                                scenario, *sighting.failure);
    result.coverage.judged = 1;
    return result;
  }
  for (const JudgedLayer& layer : plan_.layers) {
    const LayerJudge judge(layer, scenario, sighting.inputs.at(layer.watched.name), bounds_);
    for (const auto& [sequence, shift] : judge.shifts()) {
      if (std::abs(shift) > std::abs(result.shift)) result.shift = shift;
    }
    const auto mistake = judge.judge(result.coverage);
    if (!mistake || ++result.failing_layers > 1) continue;
    result.finding = finding_at(layer, scenario, mistake->failure);
    const auto cause = bookkeeping_cause(judge, *mistake, plan_.types);
    if (cause || in_depth)
      result.finding->diagnosis = cause ? *cause : cause_in_the_rotation(judge, *mistake);
  }
  result.coverage.judged = result.finding || result.coverage.farthest_resolved > 0 ? 1 : 0;
  return result;
}

Finding Examiner::shrunk(Finding finding, Seconds budget) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + budget;
  const auto again = examine(finding.reproducer.in_a_model.value().scenario, false).finding;
  finding.confirmed = again.has_value();
  if (!again) return finding;
  const std::string bookkeeping = again->diagnosis.key;
  // A failure that is barely over its bound would convince nobody.
  const double least_ratio = std::min(finding.reproducer.failure.ratio, 4.0);
  const auto is_alike = [&](const Finding& other) {
    return other.reproducer.failure.same_as(finding.reproducer.failure) &&
           other.reproducer.failure.ratio >= least_ratio && other.diagnosis.key == bookkeeping;
  };
  std::vector<Scenario> candidates = simpler_scenarios(finding.reproducer.in_a_model->scenario);
  // The search goes on from the edit that worked, and ends after a round in which none does.
  for (std::size_t next = 0, failed = 0;
       failed < candidates.size() && Clock::now() < deadline && !model_.is_lost();) {
    const auto other = examine(candidates[next % candidates.size()], false).finding;
    if (!other || !is_alike(*other)) {
      ++next, ++failed;
      continue;
    }
    finding.reproducer = other->reproducer;
    if (!bookkeeping.empty()) finding.diagnosis = other->diagnosis;
    ++finding.shrink_steps;
    next %= candidates.size();
    candidates = simpler_scenarios(finding.reproducer.in_a_model.value().scenario);
    failed = 0;
  }
  return finding;
}

}  // namespace ropecheck::audit
