#include "reference/config/gguf_model.hpp"

#include <algorithm>

#include "reference/config/gguf_scaling.hpp"

namespace ropecheck::config {
namespace {

/// A hybrid model has a count for each layer, which is 0 where there is no attention.
std::int64_t gguf_head_count(const GgufKeys& keys) {
  const std::string key = keys.key("attention.head_count");
  if (!keys.file.has_list(key)) return keys.size("attention.head_count").value_or(0);
  const std::vector<int> counts = keys.file.integers(key, kHeadDimLimit);
  return counts.empty() ? 0 : std::ranges::max(counts);
}

Json gguf_sizes(const GgufKeys& keys, const Overrides& overrides) {
  auto head_dim = keys.size("attention.key_length_mla");
  if (!head_dim) head_dim = keys.size("attention.key_length");
  const auto width = keys.size("embedding_length");
  if (const auto heads = gguf_head_count(keys); !head_dim && width && heads > 0)
    head_dim = *width / heads;
  if (!head_dim) head_dim = overrides.head_dim;
  if (head_dim.value_or(0) == 0) {
    throw InputError(fmt::format("{} is missing, and so is the number of heads; give --head-dim",
                                 excerpt(keys.key("attention.key_length"))));
  }
  Json layer{{"head_dim", *head_dim},
             {"rotary_dim", keys.size("rope.dimension_count").value_or(*head_dim)}};
  require_within("the number of rotated channels", layer["rotary_dim"], 1, kHeadDimLimit);
  if (const auto context = keys.size("context_length"); context > 0)
    layer["max_position_embeddings"] = *context;
  return layer;
}

void add_gguf_sections(const GgufKeys& keys, Json& layer, Translation& translation) {
  const auto axes = keys.row.text("axes_with_sections");
  if (!axes) return;
  std::vector<int> sections =
      keys.file.integers(keys.key("rope.dimension_sections"), kHeadDimLimit);
  while (!sections.empty() && sections.back() == 0) sections.pop_back();
  if (sections.empty()) return;
  layer["rope_parameters"]["mrope_section"] = sections;
  layer["rope_parameters"].emplace("rope_type", "default");
  // ggml's modes with several axes always pair halves.
  translation.conventions.update(
      {{"axes", *axes}, {"pairing", "half"}, {"permuted", keys.row.text("pairing") != "half"}});
  if (axes == "interleaved" && std::ranges::min(sections) < layer["rotary_dim"].get<int>() / 6) {
    translation.remarks.note(
        "the last planes that their own axis has no room for follow time, as in transformers; "
        "llama.cpp gives them a fourth position, which is 0 in text");
  }
}

/// Nothing, if the architecture and the file give sliding layers no rotation of their own.
std::optional<Json> gguf_sliding_layers(const GgufKeys& keys, Json layer) {
  const auto base = keys.number("rope.freq_base_swa");
  const bool has_own_rule = keys.row.has("sliding_base") || keys.row.has("sliding_is_unscaled");
  const bool has_window = keys.size("attention.sliding_window").value_or(0) > 0;
  if (!base && !(has_own_rule && has_window)) return std::nullopt;
  if (has_own_rule || !keys.row.has("pairing")) layer.erase("rope_parameters");
  put(layer, "rope_theta", base ? base : keys.row.number("sliding_base"));
  put(layer, "head_dim", keys.size("attention.key_length_swa"));
  put(layer, "rotary_dim", keys.size("rope.dimension_count_swa"));
  return layer;
}

void require_gguf_rope(const GgufKeys& keys, const Overrides& overrides) {
  const std::string name = excerpt(keys.architecture);
  // Baichuan's 13B model, of 40 layers, has ALiBi.
  if (keys.row.has("no_rope") || (name == "baichuan" && keys.size("block_count") == 40))
    throw InputError(
        fmt::format("the model has no RoPE: llama.cpp rotates nothing in this {}", name));
  if (!keys.row.empty() || overrides.base || keys.file.has(keys.key("rope.freq_base"))) return;
  throw InputError(fmt::format(
      "cannot tell whether the model has RoPE: architecture {} is unknown, and the file has no "
      "base; if it has, give --base and --pairing, and --axes if it has several",
      name));
}

}  // namespace

Model read_gguf_model(const Json& header, const Overrides& overrides) {
  ReadValues read;
  const Section file(header, "", &read);
  const auto architecture = file.text("general.architecture");
  require(architecture.has_value(), "general.architecture is missing");
  Translation translation{.model_type = *architecture,
                          .conventions = gguf_architecture(*architecture)};
  const Json row = translation.conventions;
  const GgufKeys keys{file, *architecture, {row, ""}};
  require_gguf_rope(keys, overrides);

  Json layer = gguf_sizes(keys, overrides);
  const auto stated_base = keys.number("rope.freq_base");
  put(layer, "rope_theta", stated_base);
  const double base = overrides.base.value_or(stated_base.value_or(10000));
  require_within("the base", base, 1, kBaseLimit);
  Json scaling = gguf_scaling(keys, base, layer["rotary_dim"].get<int>() / 2, translation.remarks);
  if (!scaling.is_null()) layer["rope_parameters"] = std::move(scaling);
  add_gguf_sections(keys, layer, translation);
  translation.layers.emplace_back("full_attention", layer);
  if (auto sliding = gguf_sliding_layers(keys, layer))
    translation.layers.emplace_back("sliding_attention", std::move(*sliding));

  const std::string pattern = keys.key("attention.rope_pattern");
  if (file.has(pattern))
    translation.remarks.note("only the layers in {} have RoPE", file.quote(pattern));
  file.skip(pattern);
  for (const std::string& key : file.keys()) {
    if (key.starts_with("general.")) file.skip(key);
  }
  return read_translation(std::move(translation), file, overrides);
}

}  // namespace ropecheck::config
