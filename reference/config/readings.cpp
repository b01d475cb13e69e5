#include "reference/config/readings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

std::int64_t read_context(LayerConfig& source) {
  source.config.skip("rope_max_seq_len");
  if (source.overrides.max_position_embeddings) return *source.overrides.max_position_embeddings;
  return source
      .size("max_position_embeddings", kPositionLimit,
            {"max_position_embeddings", "n_positions", "max_seq_len", "seq_length",
             "rope_max_seq_len"})
      .value_or(0);
}

Spec read_spec(LayerConfig& source) {
  const auto stated = stated_schedule(source);
  Spec spec;
  spec.max_position_embeddings = read_context(source);
  const auto is_proportional = [](std::optional<ScheduleKind> kind) {
    return kind && takes(*kind, "moving_planes");
  };
  read_sizes(source, is_proportional(stated) || is_proportional(source.overrides.schedule), spec);
  spec.base = read_base(source);
  spec.schedule = read_schedule(source, stated, spec);
  read_arrangement(source, spec);
  read_axes(source, spec);
  const bool set_aside = !stated || source.overrides.schedule == ScheduleKind::plain;
  account_for_block_keys(source, set_aside, spec.schedule.kind);
  try {
    validate(spec);
  } catch (const InputError& error) {
    if (source.layer.type == kAllLayers) throw;
    throw InputError(fmt::format("{}: {}", excerpt(source.layer.type), error.what()));
  }
  return spec;
}

/// --schedule asks for another reading of the scaling, so it passes over the types of layer that
/// the file leaves unscaled beside a scaled one.
void spare_unscaled_layers(std::vector<LayerConfig>& readings) {
  const auto is_unscaled = [](LayerConfig copy) {
    return stated_schedule(copy) == ScheduleKind::plain;
  };
  if (!readings.front().overrides.schedule || std::ranges::all_of(readings, is_unscaled)) return;
  for (LayerConfig& source : readings) {
    if (is_unscaled(source)) source.overrides.schedule.reset();
  }
}

void keep_chosen(std::vector<LayerConfig>& readings, bool has_vision) {
  const auto chosen = readings.front().overrides.layer_type;
  if (!chosen) return;
  std::vector<std::string> valid;
  valid.reserve(readings.size() + 1);
  for (const LayerConfig& source : readings) valid.push_back(excerpt(source.layer.type));
  if (has_vision) valid.emplace_back(kVision);
  std::erase_if(readings, [&](const LayerConfig& source) { return source.layer.type != chosen; });
  if (readings.empty()) throw_unknown("layer type", excerpt(*chosen), valid);
}

/// A line that holds for every type of layer appears once; any other starts with its type.
void gather(const std::vector<LayerConfig>& readings, std::vector<std::string> Remarks::*lines,
            Remarks& remarks) {
  std::map<std::string_view, std::set<const LayerConfig*>> holders;
  for (const LayerConfig& source : readings) {
    for (const std::string& line : source.remarks.*lines) holders[line].insert(&source);
  }
  std::set<std::string> written;
  for (const LayerConfig& source : readings) {
    for (const std::string& line : source.remarks.*lines) {
      const std::string text = holders[line].size() == readings.size()
                                   ? line
                                   : fmt::format("{}: {}", excerpt(source.layer.type), line);
      if (written.insert(text).second) (remarks.*lines).push_back(text);
    }
  }
}

}  // namespace

std::vector<Layer> read_layers(std::vector<LayerConfig> readings, bool has_vision,
                               Remarks& remarks) {
  spare_unscaled_layers(readings);
  keep_chosen(readings, has_vision);
  std::vector<Layer> layers;
  for (LayerConfig& source : readings) {
    const Spec spec = read_spec(source);
    layers.push_back({excerpt(source.layer.type), spec, read_grid(source, spec)});
  }
  for (const auto lines : {&Remarks::assumed, &Remarks::notes, &Remarks::guesses})
    gather(readings, lines, remarks);
  return layers;
}

Model make_model(std::string model_type, std::vector<Layer> layers, Remarks remarks) {
  return {std::move(model_type), std::move(layers), std::move(remarks.assumed),
          std::move(remarks.notes), std::move(remarks.guesses)};
}

}  // namespace ropecheck::config
