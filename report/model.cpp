#include "report/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/cases/schema.hpp"
#include "reference/length.hpp"
#include "reference/normal_form.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

constexpr int kSpecVersion = 1;

std::vector<double> frequencies_of(const NormalForm& form) {
  std::vector<double> frequencies;
  for (const Plane& plane : form.planes) frequencies.push_back(std::fabs(plane.frequency));
  return frequencies;
}

std::string spectrum_text(const NormalForm& form, std::string_view when) {
  std::vector<double> moving = frequencies_of(form);
  std::erase(moving, 0);
  const Index still = form.spec.planes() - std::ssize(moving);
  if (moving.empty()) return fmt::format("  {}no plane moves\n", when);
  const auto [slowest, fastest] = std::ranges::minmax(moving);
  return fmt::format("  {}{}{}, frequencies {:.6g} to {:.6g}, longest period {:.6g}, gain {:.7g}\n",
                     when, counted(form.spec.planes(), "plane"),
                     still > 0 ? fmt::format(" of which {} stand still", still) : "", fastest,
                     slowest, 2 * std::numbers::pi / slowest, form.gain);
}

/// Null unless the rotation at the end of the context differs from that at its start.
std::shared_ptr<const NormalForm> longest_form(const Spec& spec) {
  const auto form = lower(spec, last_position(spec) + 1);
  return form->length == settled_length(spec, 0) ? nullptr : form;
}

}  // namespace

std::string model_text(std::string_view source, const Model& model, bool with_spectrum) {
  std::string text =
      fmt::format("model {}, model_type {}\n", one_line(source),
                  model.model_type.empty() ? "not given" : one_line(model.model_type));
  for (const Layer& layer : model.layers) {
    text += fmt::format("{} layers: {}\n  {}\n", one_line(layer.type), describe(layer.spec),
                        describe(layer.spec.schedule));
    if (layer.grid.has_grid()) text += fmt::format("  {}\n", describe(layer.grid));
    if (!with_spectrum) continue;
    const auto longest = longest_form(layer.spec);
    text += spectrum_text(*lower(layer.spec), longest ? "short calls: " : "");
    if (longest) text += spectrum_text(*longest, "the longest call: ");
  }
  for (const std::string& line : model.assumed)
    text += fmt::format("assumed: {}\n", one_line(line));
  for (const std::string& line : model.notes) text += fmt::format("note: {}\n", one_line(line));
  return text;
}

Json model_json(const Model& model) {
  const auto spectrum = [](const NormalForm& form) {
    return Json{{"gain", static_cast<double>(form.gain)}, {"frequencies", frequencies_of(form)}};
  };
  Json json{{"model_type", model.model_type},
            {"assumed", model.assumed},
            {"notes", model.notes},
            {"layers", Json::array()}};
  for (const Layer& layer : model.layers) {
    Json entry{{"layer_type", layer.type}, {"spec", to_json_value(layer.spec)}};
    if (layer.grid.has_grid()) entry["grid"] = to_json_value(layer.grid);
    entry.update(spectrum(*lower(layer.spec)));
    if (const auto longest = longest_form(layer.spec)) entry["longest_call"] = spectrum(*longest);
    json["layers"].push_back(entry);
  }
  return json;
}

std::string spec_report(const Model& model) {
  Json json{{"format", "ropecheck-spec"}, {"version", kSpecVersion}};
  json.update(model_json(model));
  return dump(json, 1) + "\n";
}

}  // namespace ropecheck
