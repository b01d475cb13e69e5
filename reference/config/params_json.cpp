#include "reference/config/params_json.hpp"

#include "reference/config/translation.hpp"

namespace ropecheck::config {
namespace {

std::optional<std::int64_t> size_in(const Section& params, std::string_view key) {
  return params.integer(key, 1, kPositionLimit);
}

void refuse_other_parameters(const Section& block) {
  const std::vector<std::string> unread = block.unread_keys();
  if (!unread.empty())
    throw InputError("unknown key among the RoPE parameters: " + block.quote(unread.front()));
}

void translate_sizes(const Section& params, Json& keys) {
  put(keys, "hidden_size", size_in(params, "dim"));
  put(keys, "num_attention_heads", size_in(params, "n_heads"));
  put(keys, "head_dim", params.integer("head_dim", 1, kHeadDimLimit));
  for (const char* key : {"max_seq_len", "max_context_len", "max_position_embeddings"})
    put(keys, "max_position_embeddings", size_in(params, key));
  for (const char* key : {"qk_nope_head_dim", "qk_rope_head_dim"})
    put(keys, key, params.integer(key, 0, kHeadDimLimit));
}

void translate_base(const Section& params, const Overrides& overrides, Json& keys,
                    Remarks& remarks) {
  for (const char* key : {"rope_freq_base", "rope_theta"})
    put(keys, "rope_theta", params.number(key));
  const bool may_be_mistrals = params.has("head_dim") && params.has("hidden_dim");
  if (keys.contains("rope_theta") || overrides.base || !may_be_mistrals) return;
  keys["rope_theta"] = 10000;
  remarks.guess("base", 10000, "Mistral's code has defaulted both to that and to 1000000");
}

/// The file has only a switch. The numbers are in Meta's and ExecuTorch's code.
Json meta_scaling(const Section& params, Remarks& remarks) {
  const bool is_llama4 = params.has("moe_args") || params.has("nope_layer_interval");
  Json scaling = is_llama4 ? llama3_parameters(16, 1) : llama3_parameters(8, 4);
  for (const char* key : {"rope_scale_factor", "rope_scaling_factor"})
    put(scaling, "factor", params.number(key));
  for (const char* key : {"high_freq_factor", "rope_high_freq_factor"})
    put(scaling, "high_freq_factor", params.number(key));
  remarks.assume("schedule", "llama3",
                 "use_scaled_rope, with the numbers in Meta's code where the file has none");
  if (scaling["factor"] == 8 && size_in(params, "dim") <= 3072)
    remarks.note(
        "the config.json of Llama 3.2 1B and 3B has a factor of 32, and Meta's code has 8");
  return scaling;
}

Json mistral_yarn(const Section& yarn, bool latent) {
  Json scaling{{"rope_type", "yarn"}};
  put(scaling, "factor", yarn.number("factor"));
  put(scaling, kOriginalLength, size_in(yarn, kOriginalLength));
  put(scaling, "beta_fast", yarn.number("beta"));
  put(scaling, "beta_slow", yarn.number("alpha"));
  // Latent attention puts the gain into the softmax.
  if (yarn.flag("apply_scale") == false || latent) scaling["attention_factor"] = 1;
  refuse_other_parameters(yarn);
  return scaling;
}

/// DeepSeek's files leave these to the defaults of its ModelArgs.
Json deepseek_yarn(const Section& params, Remarks& remarks) {
  const std::int64_t original = size_in(params, "original_seq_len").value_or(4096);
  Json scaling{{"rope_type", "yarn"},
               {"factor", params.number("rope_factor").value_or(40)},
               {kOriginalLength, original},
               {"beta_fast", params.number("beta_fast").value_or(32)},
               {"beta_slow", params.number("beta_slow").value_or(1)},
               {"attention_factor", 1}};
  if (size_in(params, "max_seq_len").value_or(16384) <= original) return {};
  remarks.assume("schedule", "yarn",
                 "the numbers in DeepSeek's code where the file has none; its mscale scales the "
                 "softmax");
  return scaling;
}

Json executorch_longrope(const Section& params) {
  Json scaling{{"rope_type", "longrope"},
               {"short_factor", params.numbers("rope_scaling_short_factor")},
               {"long_factor", params.numbers("rope_scaling_long_factor")}};
  put(scaling, kOriginalLength, size_in(params, kOriginalLength));
  put(scaling, "attention_factor", params.number("rope_scaling_attention_factor"));
  return scaling;
}

Json scaling_of(const Section& params, bool pairs_halves, Remarks& remarks) {
  const bool latent = params.has("qk_rope_head_dim");
  if (params.has("yarn")) return mistral_yarn(params.section("yarn"), latent);
  if (latent && !params.has("hidden_dim")) return deepseek_yarn(params, remarks);
  if (pairs_halves && params.has("rope_scaling_long_factor")) return executorch_longrope(params);
  if (params.flag("use_scaled_rope") == true) {
    if (!pairs_halves) return meta_scaling(params, remarks);
    remarks.note("use_scaled_rope has no effect: ExecuTorch ignores it under use_hf_rope");
  }
  for (const char* key : {"rope_scale_factor", "rope_scaling_factor", "rope_high_freq_factor"})
    params.skip(key);
  return {};
}

/// ExecuTorch has two ways to give each type of layer its own values.
void tell_layers_apart(const Section& params, Json& full, Json& sliding) {
  put(sliding, "rope_theta", params.number("local_rope_theta"));
  put(full, "rope_theta", params.number("global_rope_theta"));
  put(full, "head_dim", params.integer("global_head_dim", 1, kHeadDimLimit));
  put(full, "partial_rotary_factor", params.number("global_partial_rotary_factor"));
  if (const auto type = params.text("global_rope_type"))
    full["rope_parameters"]["rope_type"] = *type;
  const Section by_type = params.section("rope_parameters");
  for (const auto& [type, keys] :
       {std::pair{"full_attention", &full}, {"sliding_attention", &sliding}}) {
    const Section own = by_type.section(type);
    for (const char* key : {"rope_theta", "partial_rotary_factor"})
      put(*keys, key, own.number(key));
    if (own.has("rope_type") && own.text("rope_type") != "default")
      throw InputError("cannot follow " + own.quote("rope_type"));
    refuse_other_parameters(own);
  }
  refuse_other_parameters(by_type);
}

void note_what_is_left(const Section& params, Remarks& remarks) {
  if (params.flag("use_hf_rope") == false)
    remarks.note(
        "ExecuTorch's Qualcomm runner pairs halves even without use_hf_rope (--pairing half)");
  for (const char* key : {"nope_layer_interval", "no_rope_layer_interval"}) {
    if (const auto interval = size_in(params, key))
      remarks.note("one layer in {} has no RoPE ({})", *interval, key);
  }
  for (const char* key : {"vision_encoder", "vision_args", "multimodal"}) {
    if (params.has(key)) remarks.note("{} is not read", key);
  }
  params.skip("qk_norm_before_rope");
}

}  // namespace

bool is_params_json(const Section& keys) {
  if (!keys.has("dim") || !keys.has("n_heads") || keys.has("hidden_size") ||
      keys.has("_class_name"))
    return false;
  // Some have a model_type added, for a loader that wants one.
  const auto stated = keys.text("model_type");
  if (!stated || stated == "transformer") return true;
  const ModelType type = model_type(*stated);
  return type.known() && !type.row.has("no_rope");
}

Model read_params_json(const Section& params, const Overrides& overrides) {
  const bool pairs_halves = params.flag("use_hf_rope").value_or(false);
  Translation translation{.model_type = "params.json",
                          .conventions = {{"pairing", pairs_halves ? "half" : "interleaved"},
                                          {"permuted", !pairs_halves}}};
  Remarks& remarks = translation.remarks;
  if (params.has("qk_rope_head_dim")) translation.conventions["qk_nope_head_dim"] = 128;
  Json keys = Json::object();
  translate_sizes(params, keys);
  translate_base(params, overrides, keys, remarks);
  const auto fraction = params.number("partial_rotary_factor");
  put(keys, "partial_rotary_factor", fraction);
  if (!pairs_halves && fraction.value_or(1) != 1) {
    remarks.note("{} is followed; ExecuTorch ignores it without use_hf_rope",
                 params.quote("partial_rotary_factor"));
  }
  Json sliding = keys;
  if (Json scaling = scaling_of(params, pairs_halves, remarks); !scaling.is_null())
    keys["rope_parameters"] = std::move(scaling);
  const bool has_sliding = params.has("local_rope_theta") || params.has("rope_parameters");
  tell_layers_apart(params, keys, sliding);
  translation.layers.emplace_back("full_attention", keys);
  if (has_sliding) translation.layers.emplace_back("sliding_attention", sliding);
  note_what_is_left(params, remarks);
  return read_translation(std::move(translation), params, overrides);
}

}  // namespace ropecheck::config
