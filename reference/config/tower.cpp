#include "reference/config/tower.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ropecheck::config {
namespace {

constexpr auto kTextKeys =
    name_list("text_config", "thinker_config", "llm_config", "language_config", "vlm_config",
              "decoder", "decoder_config", "generator", "text_encoder");

constexpr auto kSwitches = name_list("use_mem_rope", "use_rotary_positional_embeddings", "use_rope",
                                     "use_rotary_embeddings", "rotary");

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

ModelType stated_type(const Section& config) {
  for (const char* key : {"_class_name", "model_type"}) {
    if (config.has(key)) return model_type(config.text(key).value_or(""));
  }
  const std::vector<std::string> classes = config.texts("architectures");
  return model_type_of_class(classes.empty() ? "" : classes.front(), config.has("text_config"));
}

bool is_wrapper(const ModelType& type) { return type.row.has("text"); }
ModelType wrapped_type(const ModelType& type) {
  return model_type(type.row.text("text").value_or(""));
}

std::optional<Tower> inner_tower(const Tower& outer) {
  for (const std::string_view key : kTextKeys) {
    // A language model may have a decoder of its own, for audio for example.
    if (key != "text_config" && outer.type.known() && !is_wrapper(outer.type)) break;
    if (key != "text_config" && !outer.config.has_section(key)) continue;
    const Section config = outer.config.section(key);
    if (config.empty()) continue;
    const ModelType type = stated_type(config);
    if (!type.name.empty()) return Tower{config, type};
    return Tower{config, is_wrapper(outer.type) ? wrapped_type(outer.type) : outer.type};
  }
  return std::nullopt;
}

[[noreturn]] void throw_no_rope(std::string_view evidence) {
  throw InputError(fmt::format("the model has no RoPE: {}", evidence));
}

/// Some types make RoPE one choice among several.
void require_rope_chosen(const Tower& tower) {
  const Section& config = tower.config;
  const Section& row = tower.type.row;
  const auto refuse = [&](std::string_view key) {
    throw_no_rope(config.has(key)
                      ? config.quote(key)
                      : fmt::format("{} needs {}", tower.type.name, config.path_of(key)));
  };
  for (const char* key : {"alibi", "mla_use_nope"}) {
    if (config.flag(key).value_or(false)) refuse(key);
  }
  for (const std::string_view key : kSwitches) {
    if (config.has_section(key)) continue;
    if (config.flag(key).value_or(row.flag(key).value_or(true))) continue;
    // GPT-J's files have a `rotary` that nothing reads.
    if (row.has(key) || !tower.type.known()) refuse(key);
  }
  if (row.has("rope_hidden_size") && config.has("hidden_size") &&
      config.number("hidden_size") != row.number("rope_hidden_size")) {
    throw_no_rope(
        fmt::format("{} has ALiBi where {}", tower.type.name, config.quote("hidden_size")));
  }
  constexpr std::string_view kChoice = "position_embedding_type";
  if (row.has(kChoice) || (!tower.type.known() && config.has(kChoice))) {
    if (!concerns_rope(config.text(kChoice).value_or(""))) refuse(kChoice);
  }
  if (row.has("null_base_means_no_rope")) {
    for (const Section& section : {config, config.section("rope_parameters")}) {
      if (section.has_null("rope_theta")) throw_no_rope(section.quote("rope_theta"));
    }
  }
}

}  // namespace

bool concerns_rope(std::string_view key) {
  return (contains(key, "rope") && !contains(key, "proper")) || contains(key, "rotary");
}

std::vector<Tower> towers_to_text(const Section& root) {
  std::vector<Tower> towers{{root, stated_type(root)}};
  while (auto inner = inner_tower(towers.back())) towers.push_back(std::move(*inner));
  // Older files keep the language model's keys in the wrapper itself.
  while (is_wrapper(towers.back().type)) {
    towers.push_back({towers.back().config, wrapped_type(towers.back().type)});
  }
  // DeepSeek's small vision models keep the type's name and use ordinary attention.
  if (!towers.back().config.flag("use_mla").value_or(true)) towers.back().type.row = {};
  return towers;
}

std::optional<Tower> vision_tower(const std::vector<Tower>& towers) {
  for (const auto& [config, type] : towers) {
    if (!config.has_section("vision_config")) continue;
    const Section vision = config.section("vision_config");
    ModelType stated = stated_type(vision);
    // Qwen's files repeat the wrapper's type here.
    if (stated.name.empty() || stated.name == type.name || is_wrapper(stated)) {
      stated = model_type(type.row.text("vision").value_or(stated.name));
    }
    if (!stated.row.has("is_vision")) stated.row = {};
    return Tower{vision, stated};
  }
  return std::nullopt;
}

void require_rope(const Tower& tower, const Overrides& overrides) {
  const Section& config = tower.config;
  const ModelType& type = tower.type;
  if (type.row.has("no_rope")) {
    throw_no_rope(fmt::format("{} rotates nothing in model_type {}",
                              config.has("_class_name") ? "diffusers" : "transformers", type.name));
  }
  if (const auto reason = type.row.text("refused")) {
    throw InputError(fmt::format("no spec describes the RoPE of {}: {}", type.name, *reason));
  }
  if (config.flag("position_encoding_2d").value_or(false)) {
    throw InputError(fmt::format("a spec cannot express {}", config.quote("position_encoding_2d")));
  }
  require_rope_chosen(tower);
  const auto is_rope_key = [&](const std::string& key) {
    return concerns_rope(key) && config.has(key);
  };
  if (type.known()) return;
  // Read as a language model, it would pass a kernel that knows nothing of axes.
  const bool is_of_images =
      config.has("_class_name") || (type.name.empty() && config.has("patch_size"));
  if (is_of_images && !(overrides.base && overrides.pairing && overrides.names_axes())) {
    throw InputError(fmt::format(
        "the RoPE of {} is not known; if it has one, give --base, --pairing and its axes (--widths "
        "or --axes)",
        type.name.empty() ? "an image model with no _class_name" : type.name));
  }
  if (overrides.base || std::ranges::any_of(config.keys(), is_rope_key)) return;
  throw InputError(fmt::format(
      "cannot tell whether the model has RoPE: the file has no RoPE key, and {}; if it has, give "
      "--base and --pairing, and --rotary-dim, --schedule and --axes where they apply",
      type.name.empty() ? "no model_type"
                        : fmt::format("model_type {} is not known to imply any", type.name)));
}

}  // namespace ropecheck::config
