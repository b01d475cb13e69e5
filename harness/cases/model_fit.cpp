#include "harness/cases/model_fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/cases/admission.hpp"

namespace ropecheck {

namespace {

Objection objection_to_grid(const Declaration& declaration, const GridConvention& wanted) {
  if (!wanted.has_grid()) return std::nullopt;
  if (declaration.has_grid()) {
    GridConvention declared = declaration;
    // A kernel may be handed the image alone.
    declared.grid_text |= wanted.grid_text;
    if (declared == wanted) return std::nullopt;
    return fmt::format("they have {}, and the target has {}", describe(wanted),
                       describe(static_cast<const GridConvention&>(declaration)));
  }
  const bool is_whole = wanted.grid_coordinates <= GridCoordinates::centred;
  if (is_whole || declaration.coordinates == Coordinates::real ||
      delivers_table(declaration.angles))
    return std::nullopt;
  return fmt::format("they have {}, which needs a grid or real coordinates", describe(wanted));
}

}  // namespace

Declaration narrowed(const Declaration& declaration, const Layer& layer) {
  Objection found = objection(declaration, layer.spec);
  if (!found) found = objection_to_grid(declaration, layer.grid);
  if (found) {
    throw InputError(
        fmt::format("the target does not take this model's {} layers: {}; declare it, or override "
                    "the model with one of the flags in --help",
                    layer.type, *found));
  }
  const Spec& spec = layer.spec;
  const Index highest = highest_position(declaration, spec);
  const Index shortest = settled_length(spec, 0);
  if (settled_length(spec, highest + 1) == shortest &&
      settled_length(spec, last_position(spec) + 1) != shortest) {
    throw InputError(
        fmt::format("this model's {} changes only beyond position {}, the highest that the target "
                    "can be sent; raise max_position",
                    name(spec.schedule.kind), highest));
  }
  Declaration fixed = declaration;
  fixed.spec = layer.spec;
  return fixed;
}

std::vector<std::string> differences(const Declaration& declaration, const Model& model) {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const Layer& layer : model.layers) {
    const ScheduleKind kind = layer.spec.schedule.kind;
    const auto& declared = declaration.schedules;
    const auto variant = std::ranges::find(declared, family_of(kind), family_of);
    if (variant != declared.end() && std::ranges::count(declared, kind) == 0) {
      add(fmt::format("the model's {} is what is judged, and the target declares {}: {}",
                      name(kind), name(*variant), rule_of(*variant).summary));
    }
    const Index highest = highest_position(declaration, layer.spec);
    if (layer.spec.max_position_embeddings != 0 && highest < last_position(layer.spec)) {
      add(fmt::format("the model runs to position {}, and the target can be sent only {}",
                      last_position(layer.spec), highest));
    }
  }
  return lines;
}

}  // namespace ropecheck
