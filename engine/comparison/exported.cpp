#include "engine/comparison/exported.hpp"

#include <fmt/format.h>

#include <numbers>
#include <set>

#include "engine/comparison/models.hpp"
#include "engine/file_route/single_call.hpp"
#include "reference/element_text.hpp"
#include "reference/judge.hpp"
#include "reference/length.hpp"

namespace ropecheck {
namespace {

/// A table's row is what the spec makes of the plane (1, 0).
Spec as_a_table(Spec spec) {
  return {.head_dim = spec.rotary_dim,
          .rotary_dim = spec.rotary_dim,
          .base = spec.base,
          .max_position_embeddings = spec.max_position_embeddings,
          .schedule = std::move(spec.schedule)};
}

Tensor unit_planes(const Tensor& table) {
  Tensor row(table.dtype(), {1, 1, 1, table.shape().channels});
  for (Index plane = 0; plane < table.shape().channels / 2; ++plane) row.set(0, plane, 1);
  return take(row, Dimension::tokens, std::vector<Index>(table.shape().tokens));
}

Judgement judge_table(const Tensor& table, const Spec& spec) {
  const Index rows = table.shape().tokens;
  const Bounds bounds(Oracle(as_a_table(spec), rows), {}, table.dtype());
  return judge(bounds, unit_planes(table), table, {index_range(0, rows)});
}

std::optional<std::string> table_difference(const Tensor& table, const Spec& spec) {
  const Judgement judgement = judge_table(table, spec);
  if (judgement.passed()) return std::nullopt;
  const JudgedElement& worst = judgement.worst;
  const std::string entry = fmt::format(
      "{}[{}, {}] = {}", worst.channel < spec.planes() ? "cos" : "sin", worst.vector,
      worst.channel % spec.planes(),
      comparison_text(worst.actual, "exact", worst.exact, worst.bound, judgement.worst_ratio));
  const auto finding = finding_in(as_a_table(spec), unit_planes(table), table,
                                  index_range(0, table.shape().tokens), {});
  const bool has_cause = finding && !finding->diagnosis.cause.empty();
  return has_cause ? entry + "; cause: " + finding->diagnosis.cause : entry;
}

/// Each doubling of the position halves the error of the estimate, and so keeps count of the turns.
std::vector<double> table_frequencies(const Tensor& table) {
  const Index planes = table.shape().channels / 2;
  std::vector<double> frequencies(planes);
  for (Index plane = 0; plane < planes; ++plane) {
    double& frequency = frequencies[plane];
    for (Index row = 1; row < table.shape().tokens; row *= 2) {
      const auto position = static_cast<double>(row);
      const double angle = std::atan2(table.at(row, planes + plane), table.at(row, plane));
      frequency += std::remainder(angle - frequency * position, 2 * std::numbers::pi) / position;
    }
  }
  return frequencies;
}

Spec measured_spec(const ExportedRotation& rotation, const Tensor& table) {
  Spec spec = rotation.arrangement;
  spec.head_dim = std::max(spec.head_dim, spec.rotary_dim);
  spec.max_position_embeddings = table.shape().tokens;
  const std::vector<double> frequencies = table_frequencies(table);
  const double base =
      std::pow(frequencies.back(), spec.planes() / std::min(1.0 - spec.planes(), -1.0));
  // The roundest base that gives the table.
  for (int digits = 0; digits < 7 && base >= 1 && base <= kBaseLimit / 2; ++digits) {
    Spec plain = spec;
    plain.base = std::stod(fmt::format("{:.{}e}", base, digits));
    if (judge_table(table, plain).passed()) return plain;
  }
  spec.schedule = {
      .kind = ScheduleKind::listed, .attention_factor = table.at(0, 0), .frequencies = frequencies};
  validate(spec);
  return spec;
}

/// Without the rows of the short calls' table that no call reads.
std::vector<Tensor> tables_as_used(const ExportedRotation& rotation) {
  std::vector<Tensor> tables = rotation.tables;
  if (const auto longest = rotation.longest_short_call) {
    const Index rows = std::min(std::max<Index>(*longest, 2), tables.front().shape().tokens);
    tables.front() = take(tables.front(), Dimension::tokens, index_range(0, rows));
  }
  return tables;
}

void compare_switches(const ExportedRotation& rotation, const Spec& wanted,
                      const std::string& prefix, Comparison& comparison) {
  const auto is_short = [&](Length length) {
    return settled_length(wanted, length) == settled_length(wanted, 0);
  };
  const auto longest = rotation.longest_short_call;
  if (longest && depends_on_length(wanted.schedule.kind)) {
    if (!is_short(*longest) || is_short(*longest + 1)) {
      comparison.differences.push_back(fmt::format(
          "{}it changes tables after {} positions, and the schedule does not", prefix, *longest));
    }
  } else if (!is_short(rotation.tables.front().shape().tokens)) {
    comparison.differences.push_back(
        prefix + "it has no table for short calls, which the schedule rotates otherwise");
  } else if (rotation.tables.size() > 1 && !longest) {
    comparison.guesses.emplace_back("an If that was not read, taken to choose the right table");
  }
}

Comparison against_layer(const ExportedRotation& rotation, const Layer& layer,
                         bool may_be_permuted) {
  const Spec& wanted = layer.spec;
  const std::string prefix = fmt::format("{}{}: ", excerpt(rotation.node),
                                         layer.type == "default" ? "" : " (" + layer.type + ")");
  Comparison comparison;
  Spec found = rotation.arrangement;
  // A graph may hand its node only the rotated slice of each head.
  const bool is_a_slice = found.head_dim == wanted.rotary_dim && found.head_dim < wanted.head_dim;
  if (is_a_slice)
    comparison.notes.emplace_back("a node gets a slice of each head; which is not read");
  if (found.head_dim == 0 || is_a_slice)
    std::tie(found.head_dim, found.window) = std::pair(wanted.head_dim, wanted.window);
  compare_arrangements(found, wanted, may_be_permuted, prefix, comparison);
  if (found.rotary_dim != wanted.rotary_dim) return comparison;
  for (const Tensor& table : tables_as_used(rotation)) {
    if (const auto line = table_difference(table, wanted))
      comparison.differences.push_back(prefix + *line);
  }
  comparison.positions = rotation.tables.back().shape().tokens;
  compare_switches(rotation, wanted, prefix, comparison);
  if (wanted.max_position_embeddings > comparison.positions) {
    comparison.notes.push_back(fmt::format("the tables end after {} of the model's {} positions",
                                           comparison.positions, wanted.max_position_embeddings));
  }
  return comparison;
}

/// Those that the layers in its nodes' names are of, if the config lists them.
std::vector<const Layer*> types_named(const ExportedRotation& rotation, const Model& model) {
  std::vector<const Layer*> named;
  for (const Layer& layer : model.layers) {
    const auto is_of_it = [&](Index i) { return model.order.type_of(i) == layer.type; };
    if (std::ranges::any_of(rotation.layers, is_of_it)) named.push_back(&layer);
  }
  return named;
}

/// Where every rotating node has its layer in its name.
void compare_rotated_layers(const Export& exported, const LayerOrder& order,
                            Comparison& comparison) {
  std::set<Index> rotated;
  for (const ExportedRotation& rotation : exported.rotations) {
    if (rotation.layers.empty()) return;
    rotated.insert(rotation.layers.begin(), rotation.layers.end());
  }
  std::vector<Index> gained;
  std::vector<Index> lost;
  for (Index i = 0; i < order.count; ++i) {
    const bool attends = std::ranges::count(exported.attending_layers, i) > 0;
    if (rotated.contains(i) && !order.has_rope(i)) gained.push_back(i);
    if (attends && !rotated.contains(i) && order.has_rope(i)) lost.push_back(i);
  }
  add_layer_difference("only the export rotates", gained, comparison);
  add_layer_difference("the export does not rotate", lost, comparison);
}

}  // namespace

Export read_exported(PythonHelper& helper, const std::string& file) {
  const Json answer = helper.load({{"onnx", file}}, "cannot read " + file);
  Export exported{.attending_layers = answer.at("attending_layers")};
  for (const Json& each : answer.at("rotations")) {
    ExportedRotation& rotation = exported.rotations.emplace_back(ExportedRotation{
        .node = each.at("node"),
        .layers = each.at("layers"),
        .arrangement = {.head_dim = each.at("head_dim"),
                        .rotary_dim = each.at("rotary_dim"),
                        .pairing = each.at("interleaved") ? Pairing::interleaved : Pairing::half}});
    for (const Json& place : each.at("tables")) rotation.tables.push_back(helper.tensor(place));
    read_json(each.at("longest_short_call"), rotation.longest_short_call);
  }
  return exported;
}

Model measured_model(const Export& exported) {
  const std::vector<ExportedRotation>& rotations = exported.rotations;
  Model model{.model_type = "onnx"};
  for (const ExportedRotation& rotation : rotations) {
    const std::string type = rotations.size() == 1 ? "default" : excerpt(rotation.node);
    for (const Tensor& table : rotation.tables) {
      const bool is_short = &table != &rotation.tables.back();
      model.layers.push_back(
          {type + (is_short ? " (short calls)" : ""), measured_spec(rotation, table)});
    }
    if (rotation.arrangement.head_dim == 0)
      Comparison::add(model.assumed, "head_dim is rotary_dim: the file does not give it");
  }
  model.notes.emplace_back("the frequencies are measured from the tables");
  return model;
}

Comparison compare(const Export& exported, const Model& model) {
  Comparison whole{.guesses = model.guesses};
  std::vector<const Layer*> found_types;
  const auto keep = [&](const Comparison& part, const Layer* layer) {
    for (const std::string& line : part.differences) Comparison::add(whole.differences, line);
    for (const std::string& line : part.notes) Comparison::add(whole.notes, line);
    for (const std::string& line : part.guesses) Comparison::add(whole.guesses, line);
    whole.positions = std::max(whole.positions, part.positions);
    found_types.push_back(layer);
  };
  for (const ExportedRotation& rotation : exported.rotations) {
    const std::vector<const Layer*> named = types_named(rotation, model);
    for (const Layer* layer : named)
      keep(against_layer(rotation, *layer, model.may_be_permuted), layer);
    if (!named.empty()) continue;
    std::vector<Comparison> parts;
    for (const Layer& layer : model.layers)
      parts.push_back(against_layer(rotation, layer, model.may_be_permuted));
    const auto nearest = std::ranges::min_element(
        parts, {}, [](const Comparison& part) { return part.differences.size(); });
    keep(*nearest, &model.layers.at(nearest - parts.begin()));
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].differences.empty()) found_types.push_back(&model.layers[i]);
    }
  }
  for (const Layer& layer : model.layers) {
    if (std::ranges::count(found_types, &layer) == 0)
      whole.differences.push_back(fmt::format("no node rotates as the {} layers do", layer.type));
  }
  compare_rotated_layers(exported, model.order, whole);
  return whole;
}

}  // namespace ropecheck
