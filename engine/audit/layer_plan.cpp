#include "engine/audit/layer_plan.hpp"

#include <fmt/format.h>

#include "harness/cases/admission.hpp"

namespace ropecheck::audit {
namespace {

Objection why_unfit(const WatchedLayer& layer, const std::optional<Spec>& spec) {
  for (const Tensor* x : {&layer.unrotated.q, &layer.unrotated.k}) {
    if (!spec) break;
    if (x->shape().channels != spec->head_dim) {
      return fmt::format("attention gets heads of {} channels, and the config says {}",
                         x->shape().channels, spec->head_dim);
    }
    const std::string_view blindness =
        why_no_turn_shows(*lower(*spec), *x, std::array<Index, 1>{1});
    if (!blindness.empty()) return fmt::format("no rotation would show, since {}", blindness);
  }
  return std::nullopt;
}

/// What one of q and k shows is taken for both. Returns whether either did.
bool find_channel_orders(JudgedLayer& layer) {
  if (!layer.spec) return true;
  const WatchedLayer& watched = layer.watched;
  const auto q = seen_order(*layer.spec, watched.unrotated.q, watched.projections);
  const auto k = seen_order(*layer.spec, watched.unrotated.k, watched.projections);
  layer.q_order = q.value_or(k.value_or(usual_order(*layer.spec)));
  layer.k_order = k.value_or(layer.q_order);
  return q || k;
}

/// Whether it had several.
bool drop_axes(Spec& spec) {
  if (spec.axis_count() == 1) return false;
  require(spec.axes == Axes::chunked || spec.axes == Axes::interleaved || spec.axes == Axes::mapped,
          "an audit sends text, and this is the config of an image model");
  spec.axes = Axes::single;
  spec.sections = spec.axis_of = {};
  return true;
}

}  // namespace

LayerPlan plan_layers(const WatchedModel& watched, Model& model) {
  LayerPlan plan;
  bool had_axes = false;
  for (Layer& layer : model.layers) had_axes |= drop_axes(layer.spec);
  if (had_axes) plan.caveats.emplace_back("text alone, where all axes agree");
  plan.types = model.layers;

  std::map<std::string, std::vector<std::string>> unjudged;
  for (const auto& [name, reason] : watched.traits().unwatched) unjudged[reason].push_back(name);
  bool hides_a_gain = false;
  bool hides_an_order = false;
  for (const WatchedLayer& layer : watched.layers()) {
    const Index index = layer.index.value_or(-1);
    const std::string_view listed = model.order.type_of(index);
    JudgedLayer judged{layer, listed.empty() ? layer.type : std::string(listed)};
    const auto of_its_type = std::ranges::find(model.layers, judged.type, &Layer::type);
    Objection reason;
    if (index >= 0 && !model.order.has_rope(index, judged.type)) {
      judged.spec = std::nullopt;
    } else if (of_its_type != model.layers.end() || model.layers.front().type == "default") {
      judged.spec = (of_its_type != model.layers.end() ? *of_its_type : model.layers.front()).spec;
    } else {
      reason = fmt::format("the config has no RoPE under its type, {}",
                           judged.type.empty() ? "which is unknown" : judged.type);
    }
    if (!reason) reason = why_unfit(layer, judged.spec);
    if (reason) {
      unjudged[*reason].push_back(layer.name);
      continue;
    }
    hides_a_gain |= judged.spec && !layer.shows_gain;
    hides_an_order |= !find_channel_orders(judged);
    plan.layers.push_back(judged);
  }
  if (hides_a_gain)
    plan.caveats.emplace_back(
        "position 0 taken as unrotated, as no rotary module gives cos and sin");
  if (hides_an_order)
    plan.caveats.emplace_back(
        "channels taken to be in their usual order, as no projection shows it");
  for (const auto& [reason, names] : unjudged) {
    plan.problems.push_back(
        fmt::format("{}{} cannot be judged: {}", names.front(),
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", reason));
  }
  return plan;
}

LayerPlan plan_layer(const WatchedModel& watched, const Reproducer& saved) {
  const LayerScenario& place = saved.in_a_model.value();
  const auto& layers = watched.layers();
  // An exception may come from outside every layer.
  const auto layer = place.layer.empty()
                         ? layers.begin()
                         : std::ranges::find(layers, place.layer, &WatchedLayer::name);
  require(layer != layers.end(), "the model has no layer " + place.layer + " that can be watched");
  const auto spec = place.has_rope ? std::optional(saved.failing.spec) : std::nullopt;
  if (const Objection reason = why_unfit(*layer, spec)) throw InputError(*reason);
  require(saved.failing.spec.axis_count() == 1, "a scenario has one axis");
  JudgedLayer judged{*layer, layer->type, spec};
  find_channel_orders(judged);
  return {.layers = {judged}, .types = {{layer->type, saved.failing.spec}}};
}

}  // namespace ropecheck::audit
