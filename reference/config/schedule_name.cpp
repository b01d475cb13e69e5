#include <map>

#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

const std::map<std::string_view, ScheduleKind>& kinds_by_name() {
  using Kind = ScheduleKind;
  static const std::map<std::string_view, Kind> kinds{{"default", Kind::plain},
                                                      {"mrope", Kind::plain},
                                                      {"axial", Kind::plain},
                                                      {"linear", Kind::linear},
                                                      {"ntk", Kind::ntk_vllm},
                                                      {"dynamic", Kind::dynamic},
                                                      {"xdrope", Kind::dynamic},
                                                      {"yarn", Kind::yarn},
                                                      {"llama3", Kind::llama3},
                                                      {"deepseek_yarn", Kind::yarn_deepseek},
                                                      {"longrope", Kind::longrope},
                                                      {"su", Kind::longrope},
                                                      {"proportional", Kind::proportional},
                                                      {"stepped_ntk", Kind::stepped_ntk},
                                                      {"explicit", Kind::listed}};
  return kinds;
}

std::optional<ScheduleKind> kind_under(const LayerConfig& source, const Section& block,
                                       std::string_view key) {
  const std::string text = block.text(key).value_or("default");
  if (text == "yarn" && source.layer.defaults.has("yarn_means_longrope")) {
    return ScheduleKind::longrope;
  }
  const auto found = kinds_by_name().find(text);
  if (found != kinds_by_name().end()) return found->second;
  if (source.overrides.schedule) return std::nullopt;
  std::vector<std::string_view> valid;
  for (const auto& entry : kinds_by_name()) valid.push_back(entry.first);
  throw_unknown(fmt::format("schedule in {}:", block.path_of(key)), excerpt(text), valid);
}

std::optional<ScheduleKind> named_kind(const LayerConfig& source, const Section& block) {
  const auto newer = kind_under(source, block, "rope_type");
  const auto older = kind_under(source, block, "type");
  if (!block.has("rope_type")) return older;
  // "mrope" speaks of the axes, so it goes with any schedule.
  if (block.text("type").value_or("mrope") == "mrope") return newer;
  if (newer && older && family_of(*newer) == family_of(*older)) return newer;
  if (source.overrides.schedule) return std::nullopt;
  throw InputError(fmt::format("{} contradicts {}; choose with --schedule",
                               block.quote("rope_type"), block.quote("type")));
}

/// Some projects keep a schedule's name, and mark their own reading of it by a key.
ScheduleKind variant_of(ScheduleKind kind, LayerConfig& source) {
  const auto has = [&](std::string_view key) { return source.block_with(key).has(key); };
  const auto follow = [&](std::string_view key, ScheduleKind variant,
                          std::string_view versions = "") {
    if (!source.overrides.schedule && source.layer.defaults.text("reads") != key) {
      source.remarks.note("{} makes the schedule {}, as in vLLM{}; transformers ignores it here",
                          source.block_with(key).quote(key), name(variant), versions);
    }
    return variant;
  };
  if (kind == ScheduleKind::ntk_vllm && has("mixed_b")) return ScheduleKind::ntk_mixed;
  if (kind == ScheduleKind::dynamic && has("alpha") &&
      source.block_with("alpha").number("alpha") != 0) {
    return follow("alpha", ScheduleKind::ntk);
  }
  if (kind == ScheduleKind::yarn && has("attn_factor") && !has("attention_factor")) {
    const bool has_ratio = has("mscale") && has("mscale_all_dim");
    return follow("attn_factor", has_ratio ? ScheduleKind::yarn_deepseek : ScheduleKind::yarn_vllm,
                  " up to 0.29 and no later");
  }
  if (kind == ScheduleKind::longrope && (has("short_mscale") || has("long_mscale"))) {
    return follow(has("short_mscale") ? "short_mscale" : "long_mscale",
                  ScheduleKind::longrope_mscale);
  }
  return kind;
}

}  // namespace

std::optional<ScheduleKind> stated_schedule(LayerConfig& source) {
  constexpr std::string_view kQwenSwitch = "use_dynamic_ntk";
  if (source.layer.defaults.has(kQwenSwitch) && source.layer.blocks.empty())
    return source.config.flag(kQwenSwitch).value_or(true) ? ScheduleKind::stepped_ntk
                                                          : ScheduleKind::plain;
  // An older rope_scaling names its schedule in `type`, and beats the block that it is added to.
  Section block = source.block_with("type");
  if (!block.has("type")) block = source.block_with("rope_type");
  const auto kind = named_kind(source, block);
  if (!kind) return std::nullopt;
  if (source.layer.blocks.empty() && kind != ScheduleKind::plain && !source.overrides.schedule) {
    source.remarks.assume("schedule", name(*kind),
                          source.default_origin() + ", with all its parameters");
  }
  // These types add rope_scaling to parameters that already say rope_type = "default".
  if (source.layer.defaults.has("null_means_default") && block.path().ends_with("rope_scaling") &&
      !block.has("rope_type") && kind != ScheduleKind::plain) {
    source.remarks.note("{} is followed; transformers ignores it here, and needs rope_type",
                        block.quote("type"));
  }
  const bool is_nameless = !block.has("type") && !block.has("rope_type");
  if (is_nameless && !source.layer.blocks.empty() && !source.overrides.schedule) {
    source.remarks.assume("schedule", name(*kind), block.path_of("rope_type") + " is absent");
  }
  return variant_of(*kind, source);
}

}  // namespace ropecheck::config
