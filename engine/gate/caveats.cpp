#include <fmt/format.h>

#include <algorithm>

#include "engine/gate/verdict.hpp"
#include "harness/cases/limits.hpp"
#include "harness/kinds/kind.hpp"
#include "reference/length.hpp"

namespace ropecheck {
namespace {

using Caveats = std::vector<std::string>;

/// The specs that the run was fixed to, if any.
std::vector<Spec> fixed_specs(const Result& result) {
  std::vector<Spec> specs;
  if (!result.model && result.declaration.spec) specs.push_back(*result.declaration.spec);
  if (!result.model) return specs;
  for (const Layer& layer : result.model->layers) specs.push_back(layer.spec);
  return specs;
}

void add_positions(const Result& result, Caveats& caveats) {
  const Index judged = result.total.farthest_resolved + 1;
  Index context = 0;
  for (const Spec& spec : fixed_specs(result)) {
    if (spec.max_position_embeddings != 0) context = std::max(context, last_position(spec) + 1);
  }
  if (judged < context) {
    caveats.push_back(fmt::format("{} of the model's {} positions", judged, context));
  } else if (result.total.nearest_too_far) {
    caveats.push_back(fmt::format("positions told apart up to {}", judged - 1));
  }
  if (context > 0 && result.total.slow_tokens > 0)
    caveats.emplace_back("an axis or schedule too slow for a dtype to tell its positions apart");
}

void add_handed_angles(const Result& result, Caveats& caveats) {
  const AngleForm form = result.declaration.angles;
  if (form == AngleForm::spec) return;
  std::string unjudged = "any schedule";
  for (const Spec& spec : fixed_specs(result)) {
    if (spec.schedule.is_scaled())
      unjudged = fmt::format("the {} schedule", name(spec.schedule.kind));
  }
  const char* given = delivers_cos_sin(form)
                          ? "cos and sin"
                          : (form == AngleForm::frequencies ? "frequencies" : "angles");
  caveats.push_back(fmt::format("given {}, so the kernel never computed {}", given, unjudged));
}

}  // namespace

Caveats caveats_of(const Result& result) {
  Caveats caveats;
  if (result.declaration.is_emulated()) caveats.emplace_back("emulated PTX, and no device");
  add_positions(result, caveats);
  if (result.model) std::ranges::copy(result.model->guesses, std::back_inserter(caveats));
  add_handed_angles(result, caveats);
  if (result.declaration.attends())
    caveats.emplace_back("the rotation as attention's weights show it");
  if (result.declaration.attends() && !offers(result.declaration, Ability::any_positions))
    caveats.push_back(
        fmt::format("contexts of up to {} tokens", result.total.farthest_resolved + 1));
  if (result.declaration.position_form == PositionForm::implied && !result.declaration.has_grid())
    caveats.emplace_back("sequences that begin at position 0");
  if (result.declaration.built_once) caveats.emplace_back("one instance for many cases");
  if (result.declaration.gain == GainPlace::elsewhere)
    caveats.emplace_back("a gain that is applied elsewhere");
  for (const PropertyResult& property : result.properties) {
    if (property.coverage.judged > 0 && property.coverage.waivable == property.coverage.judged)
      caveats.push_back(property.title() + " waived whole");
  }
  std::ranges::move(limit_phrases(result.declaration), std::back_inserter(caveats));
  if (result.cases_left > 0) {
    caveats.push_back(fmt::format("{} of the level's {} cases, as the time ran out",
                                  result.total.cases, result.total.cases + result.cases_left));
  }
  return caveats;
}

}  // namespace ropecheck
