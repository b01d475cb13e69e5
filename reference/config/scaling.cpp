// The parameters of a schedule, from `rope_scaling` or `rope_parameters`.
#include <algorithm>
#include <cmath>

#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

constexpr auto kBlockKeys = name_list(
    "rope_type", "type", "rope_theta", "partial_rotary_factor", "factor", "alpha", "mixed_b",
    "original_max_position_embeddings", "max_position_embeddings", "beta_fast", "beta_slow",
    "truncate", "attention_factor", "attn_factor", "extrapolation_factor", "mscale",
    "mscale_all_dim", "low_freq_factor", "high_freq_factor", "short_factor", "long_factor",
    "short_mscale", "long_mscale", "mrope_section", "xdrope_section", "mrope_interleaved",
    "interleaved", "llama_4_scaling_beta", "finetuned", "frequencies", "widths", "axis_of");

[[noreturn]] void throw_missing(const LayerConfig& source, std::string_view key,
                                ScheduleKind kind) {
  const Section block = source.layer.blocks.empty() ? source.config : source.layer.blocks[0];
  throw InputError(
      fmt::format("{} is missing, and schedule {} needs it", block.path_of(key), name(kind)));
}

std::int64_t read_original_length(LayerConfig& source, ScheduleKind kind, const Spec& spec) {
  const std::string key(kOriginalLength);
  std::vector<Place> places = source.in_blocks(key);
  // Phi-3's top-level key wins, but reaches no parameters that are kept by type of layer.
  if (source.layer.type == kAllLayers) places.insert(places.begin(), {source.config, key});
  if (const auto own_key = source.layer.defaults.text("original_length_key"))
    places.push_back({source.config, *own_key});
  for (const Place& place : places) place.section.integer(key, 2, kPositionLimit);
  const auto standard = source.default_of(key);
  if (const auto given = source.first_given(places)) {
    if (standard && !source.layer.blocks.empty() && !source.config.has(key) &&
        given->value != *standard) {
      source.remarks.note("{} is followed; transformers ignores it and uses {}", given->quote(),
                          *standard);
    }
    return static_cast<std::int64_t>(given->value);
  }
  if (standard) {
    source.remarks.assume(key, *standard, source.default_origin());
    return static_cast<std::int64_t>(*standard);
  }
  if (spec.max_position_embeddings == 0) throw_missing(source, key, kind);
  source.remarks.assume(key, spec.max_position_embeddings, "max_position_embeddings");
  return spec.max_position_embeddings;
}

double read_factor(LayerConfig& source, std::optional<ScheduleKind> stated,
                   const Schedule& schedule, const Spec& spec) {
  const std::string_view key = stated == ScheduleKind::ntk ? "alpha" : "factor";
  if (const auto factor = source.block_with(key).number(key)) return *factor;
  const ScheduleKind family = schedule.family();
  if (family == ScheduleKind::proportional) return 1;
  const bool is_ratio = family == ScheduleKind::yarn || family == ScheduleKind::longrope;
  if (!is_ratio || spec.max_position_embeddings == 0) throw_missing(source, key, schedule.kind);
  const double ratio = static_cast<double>(spec.max_position_embeddings) /
                       static_cast<double>(schedule.original_max_position_embeddings);
  source.remarks.assume(key, ratio, fmt::format("max_position_embeddings / {}", kOriginalLength));
  return ratio;
}

/// The parameters that are copied as they stand.
void read_plain_parameters(LayerConfig& source, Schedule& schedule) {
  visit_parameters([&]<class T>(std::string_view key, T Schedule::*member) {
    if (!takes(schedule.kind, key) || !is_block_key(key) || key == "factor") return;
    const Section block = source.block_with(key);
    if constexpr (std::is_same_v<T, double>) {
      schedule.*member = block.number(key).value_or(schedule.*member);
    } else if constexpr (std::is_same_v<T, bool>) {
      schedule.*member = block.flag(key).value_or(schedule.*member);
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
      if (!block.has(key)) throw_missing(source, key, schedule.kind);
      schedule.*member = block.numbers(key);
    }
  });
  // A Schedule would take a gain of 0 for none.
  for (const char* key : {"attention_factor", "short_mscale", "long_mscale"}) {
    const Section block = source.block_with(key);
    if (takes(schedule.kind, key) && block.number(key) == 0) {
      throw InputError(block.quote(key) + "; it must be above 0");
    }
  }
}

void complete_yarn(LayerConfig& source, Schedule& schedule) {
  Remarks& remarks = source.remarks;
  for (const auto& [key, member] :
       {std::pair{"beta_fast", &Schedule::beta_fast}, {"beta_slow", &Schedule::beta_slow}}) {
    if (source.block_with(key).number(key).value_or(0) != 0) continue;
    schedule.*member = Schedule{}.*member;
    remarks.assume(key, schedule.*member, "the default of yarn");
  }
  const Section extrapolation = source.block_with("extrapolation_factor");
  if (extrapolation.number("extrapolation_factor").value_or(1) != 1) {
    throw InputError("a spec cannot express " + extrapolation.quote("extrapolation_factor"));
  }
  const auto gain = source.layer.defaults.number("attention_factor");
  if (gain && !source.layer.keyed && schedule.attention_factor == 0 &&
      takes(schedule.kind, "attention_factor")) {
    schedule.attention_factor = *gain;
    remarks.assume("attention_factor", *gain, source.default_origin());
  }
  if (!schedule.truncate && source.layer.type != kAllLayers &&
      !source.layer.defaults.has("remote_code")) {
    remarks.note("{} is followed; transformers ignores it within a type of layer",
                 source.block_with("truncate").quote("truncate"));
  }
  if (is_latent(source) && schedule.mscale_all_dim != 0) {
    remarks.note("mscale_all_dim also scales the softmax, which is outside RoPE");
  }
}

void require_understood(const LayerConfig& source, const Section& block, const std::string& key) {
  if (!is_block_key(key)) {
    throw InputError(
        fmt::format("unknown key among the RoPE parameters: {}; --ignore-key {} leaves it out",
                    block.quote(key), excerpt(key)));
  }
  const bool is_named = source.block_with("type").has("type") ||
                        source.block_with("rope_type").has("rope_type") ||
                        source.overrides.schedule;
  if (!is_named && (key.ends_with("factor") || key == "alpha")) {
    throw InputError(fmt::format("cannot follow {} without {}; name the schedule with --schedule",
                                 block.quote(key), block.path_of("rope_type")));
  }
}

}  // namespace

Schedule read_schedule(LayerConfig& source, std::optional<ScheduleKind> stated, const Spec& spec) {
  Schedule schedule;
  schedule.kind = source.overrides.schedule.value_or(stated.value_or(ScheduleKind::plain));
  if (takes(schedule.kind, kOriginalLength)) {
    schedule.original_max_position_embeddings = read_original_length(source, schedule.kind, spec);
  }
  if (takes(schedule.kind, "factor")) schedule.factor = read_factor(source, stated, schedule, spec);
  read_plain_parameters(source, schedule);
  if (schedule.family() == ScheduleKind::yarn) complete_yarn(source, schedule);
  if (schedule.family() == ScheduleKind::llama3) {
    for (const char* key : {"low_freq_factor", "high_freq_factor"}) {
      if (!source.block_with(key).has(key)) throw_missing(source, key, schedule.kind);
    }
  }
  if (schedule.family() == ScheduleKind::proportional) {
    const double planes = std::floor(read_fraction(source) * spec.head_dim / 2);
    schedule.moving_planes =
        static_cast<std::int64_t>(std::clamp<double>(planes, 0, kHeadDimLimit));
  }
  return schedule;
}

bool is_block_key(std::string_view key) { return std::ranges::count(kBlockKeys, key) > 0; }

void account_for_block_keys(LayerConfig& source, bool set_aside, ScheduleKind kind) {
  for (const Section& block : source.layer.blocks) {
    for (const std::string& key : block.unread_keys()) {
      const bool is_ignored = std::ranges::count(source.overrides.ignore_key, key) > 0;
      if (is_ignored) source.remarks.guesses.push_back(excerpt(key) + " being ignored");
      if (!set_aside && !is_ignored) require_understood(source, block, key);
      if (key == "llama_4_scaling_beta") {
        source.remarks.note("{} scales q by its position, outside RoPE", block.quote(key));
      } else {
        source.remarks.note("{} has no effect on schedule {}", block.quote(key), name(kind));
      }
    }
  }
}

}  // namespace ropecheck::config
