#include "engine/audit/watched_model.hpp"

#include <fmt/core.h>

namespace ropecheck::audit {
namespace {

/// [rows, slots]. Padding is at 0, as `generate` puts it.
Json position_ids(const Scenario& scenario, const ModelCall& call) {
  Json rows = Json::array();
  for (Index row = 0; row < scenario.rows(); ++row) {
    Json& ids = rows.emplace_back();
    for (Index slot = call.first_slot; slot < call.end_slot(); ++slot)
      ids.push_back(slot < scenario.padding_of(row) ? 0 : scenario.position_of(row, slot));
  }
  return rows;
}

bool has_its_shape(const AttentionInputs& seen, const AttentionInputs& unrotated, Index rows,
                   const ModelCall& call) {
  const auto is_like = [&](const Tensor& all, const Tensor& one, Index tokens) {
    return all.dtype() == one.dtype() &&
           all.shape() == Shape{rows, tokens, one.shape().heads, one.shape().channels};
  };
  const Index keys = seen.k.shape().tokens;
  return is_like(seen.q, unrotated.q, call.tokens) && is_like(seen.k, unrotated.k, keys) &&
         is_like(seen.v, unrotated.v, keys) && keys >= call.tokens;
}

}  // namespace

WatchedModel::WatchedModel(PythonHelper& helper, const Json& how_to_load, const std::string& name,
                           Seconds timeout)
    : helper_(helper), timeout_(timeout) {
  const Json greeting = helper_.load(how_to_load, "cannot audit " + name);
  read_json(greeting.at("traits"), traits_);
  for (const Json& each : greeting.at("layers")) {
    WatchedLayer& layer =
        layers_.emplace_back(WatchedLayer{.name = each.at("name"),
                                          .type = each.at("type"),
                                          .unrotated = inputs_at(each.at("unrotated")),
                                          .shows_gain = each.at("shows_gain")});
    read_json(each.at("index"), layer.index);
    for (const Json& place : each.at("projections"))
      layer.projections.push_back(helper_.tensor(place));
  }
}

AttentionInputs WatchedModel::inputs_at(const Json& places) const {
  return {helper_.tensor(places.at(0)), helper_.tensor(places.at(1)), helper_.tensor(places.at(2))};
}

Sighting WatchedModel::sighting_from(const Json& answer, const Scenario& scenario) const {
  if (answer.contains("declined")) return {.declined = answer["declined"]};
  if (answer.contains("raised")) {
    return {.failure = Failure{FailureKind::error, "the rotation raises nothing", answer["raised"]},
            .failed_layer = answer.at("layer")};
  }
  const std::vector<ModelCall> calls = scenario.calls();
  const Json& seen = answer.at("calls");
  if (seen.size() != calls.size()) return {.declined = "it makes other calls than expected"};
  Sighting sighting{.launches = answer.at("launches")};
  for (const WatchedLayer& layer : layers_) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (!seen[i].contains(layer.name)) return {.declined = "a layer does not reach attention"};
      const AttentionInputs& inputs =
          sighting.inputs[layer.name].emplace_back(inputs_at(seen[i][layer.name]));
      if (!has_its_shape(inputs, layer.unrotated, scenario.rows(), calls[i]))
        return {.declined = "attention gets tensors of another shape than in a prefill"};
    }
  }
  return sighting;
}

Sighting WatchedModel::run(const Scenario& scenario) {
  Json request{{"scenario", to_json_value(scenario)}, {"position_ids", Json::array()}};
  for (const ModelCall& call : scenario.calls()) {
    if (scenario.hands_positions) request["position_ids"].push_back(position_ids(scenario, call));
  }
  try {
    return sighting_from(helper_.ask(request, timeout_), scenario);
  } catch (const HelperLost& lost) {
    is_lost_ = true;
    if (lost.hung || lost.how.find("SIGKILL") != std::string::npos) {
      throw InputError(
          fmt::format("the model's process {}, in the scenario {}", lost.how, describe(scenario)));
    }
    return {.failure = Failure{FailureKind::crash, "the model does not crash",
                               fmt::format("the model's process {}\n{}", lost.how, lost.output)}};
  }
}

}  // namespace ropecheck::audit
