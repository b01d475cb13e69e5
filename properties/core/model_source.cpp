#include "properties/core/model_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/core/admission.hpp"
#include "properties/core/files.hpp"
#include "reference/config/presets.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

Model read_named(const std::string& name, std::string_view text, const Overrides& overrides) {
  try {
    return read_model(text, overrides);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

Model load_model(const std::string& source, const Overrides& overrides) {
  std::error_code error;
  const fs::path file =
      fs::is_directory(source, error) ? fs::path(source) / "config.json" : fs::path(source);
  const auto preset = std::ranges::find(presets(), source, &Preset::name);
  if (preset != presets().end() && !fs::exists(file, error)) {
    return read_named(source, preset->config_json, overrides);
  }
  if (!fs::exists(source, error)) {
    throw InputError(fmt::format(
        "{} is no file, folder or preset; `ropecheck list presets` names those", source));
  }
  return read_named(file, read_file(file), overrides);
}

Declaration narrowed(const Declaration& declaration, const Layer& layer) {
  if (const Objection found = objection(declaration, layer.spec)) {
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
                      name(kind), name(*variant), summary_of(*variant)));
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
