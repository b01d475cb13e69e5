#include <gmock/gmock.h>

#include "reference/config/model.hpp"
#include "reference/config/model_types.hpp"

namespace ropecheck {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string config_of(const std::string& type, const std::string& members = "") {
  return R"({"model_type": ")" + type + (members.empty() ? "\"" : "\", ") + members + "}";
}
std::string llama(const std::string& members) {
  return config_of("llama", R"("head_dim": 8, "max_position_embeddings": 4096, )" + members);
}
std::string scaled(const std::string& block) { return llama(R"("rope_scaling": {)" + block + "}"); }

Spec spec_of(const std::string& json, const Overrides& overrides = {}) {
  const Model model = read_model(json, overrides);
  EXPECT_EQ(model.layers.size(), 1U);
  return model.layers.front().spec;
}

std::string error_of(const std::string& json, const Overrides& overrides = {}) {
  try {
    read_model(json, overrides);
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), Not(HasSubstr("\n")));
    return error.what();
  }
  return "accepted";
}

auto mentions(const auto&... parts) { return Contains(AllOf(HasSubstr(parts)...)); }
auto are_types(const auto&... types) { return ElementsAre(testing::Field(&Layer::type, types)...); }

TEST(Config, ReadsTheSameHoweverTheFileWasSaved) {
  const Spec expected{.head_dim = 8, .rotary_dim = 8, .base = 1e6, .max_position_embeddings = 4096};
  EXPECT_EQ(spec_of(llama(R"("rope_theta": 1e6)")), expected);
  EXPECT_EQ(spec_of("\xEF\xBB\xBF" + llama("\r\n\"rope_theta\": 1000000\r\n")), expected);
  EXPECT_EQ(spec_of(llama(R"("rope_theta": 1000000.0, "rope_scaling": null, "rotary_dim": 8e0,
                             "limits": [Infinity, -Infinity, NaN])")),
            expected);
  EXPECT_EQ(spec_of(llama(R"("rope_parameters": {"rope_type": "default", "rope_theta": 1e6})")),
            expected);
}

TEST(Config, NamesTheCauseWhenTheTextIsNotOneObject) {
  EXPECT_THAT(error_of(""), HasSubstr("empty"));
  EXPECT_THAT(error_of("[]"), HasSubstr("object"));
  EXPECT_THAT(error_of("{\n\"a\": }"), HasSubstr("Line 2"));
  EXPECT_THAT(error_of("{} {}"), HasSubstr("Extra"));
  EXPECT_THAT(error_of("// note\n{}"), HasSubstr("not JSON"));
  EXPECT_THAT(error_of(llama(R"("head_dim": 16)")), HasSubstr("Duplicate key: 'head_dim'"));
  EXPECT_THAT(error_of(std::string(100000, '[')), HasSubstr("more than 64 deep"));
}

TEST(Config, AcceptsValuesNestedUpToTheLimit) {
  const auto nested = [](int depth) {
    return llama("\"a\": " + std::string(depth - 1, '[') + std::string(depth - 1, ']'));
  };
  EXPECT_EQ(error_of(nested(kConfigDepthLimit)), "accepted");
  EXPECT_THAT(error_of(nested(kConfigDepthLimit + 1)), HasSubstr("deep"));
}

TEST(Config, NamesThePathOfABadValue) {
  EXPECT_THAT(error_of(llama(R"("rope_theta": "1e6")")), HasSubstr("rope_theta is \"1e6\""));
  EXPECT_THAT(error_of(llama(R"("rope_theta": NaN)")), HasSubstr("finite"));
  EXPECT_THAT(error_of(llama(R"("rope_theta": true)")), HasSubstr("rope_theta is true"));
  EXPECT_THAT(error_of(llama(R"("rope_scaling": 4)")), HasSubstr("rope_scaling is 4"));
  for (const std::string value : {"64.5", "0", "-64", "4294967360", "1e30"}) {
    EXPECT_THAT(error_of(config_of("llava", R"("text_config": {"head_dim": )" + value + "}")),
                HasSubstr("text_config.head_dim is"));
  }
  EXPECT_THAT(error_of(scaled(R"("type": "longrope", "short_factor": [1, "2"])")),
              HasSubstr("rope_scaling.short_factor[1]"));
  EXPECT_THAT(error_of(scaled(R"("a\nb": 1)")), HasSubstr("rope_scaling.a\\x0ab"));
}

TEST(Config, FollowsThePrecedenceOfTransformersAndNamesTheLoser) {
  const Model inner = read_model(llama(R"("rope_theta": 5, "rope_parameters": {"rope_theta": 7})"));
  EXPECT_EQ(inner.layers[0].spec.base, 7);
  EXPECT_THAT(inner.notes, mentions("rope_parameters.rope_theta = 7", "rope_theta = 5"));

  const Model both = read_model(llama(R"("rope_scaling": {"type": "linear", "factor": 2},
                                         "rope_parameters": {"rope_theta": 7})"));
  EXPECT_EQ(both.layers[0].spec.base, 10000);
  EXPECT_THAT(both.notes, mentions("replaces", "\"rope_theta\":7"));

  const Model outer = read_model(llama(R"("original_max_position_embeddings": 512,
      "rope_scaling": {"type": "yarn", "original_max_position_embeddings": 1024})"));
  EXPECT_EQ(outer.layers[0].spec.schedule.original_max_position_embeddings, 512);
  EXPECT_THAT(outer.notes, mentions("512", "1024"));
}

TEST(Config, ReportsEveryDefaultThatItUses) {
  const Model model = read_model(config_of("qwen3_5_text"));
  EXPECT_EQ(model.layers[0].spec, (Spec{.head_dim = 256,
                                        .rotary_dim = 64,
                                        .axes = Axes::interleaved,
                                        .sections = {11, 11, 10},
                                        .max_position_embeddings = 32768}));
  for (const char* line :
       {"head_dim 256", "partial_rotary_factor 0.25", "base 10000", "pairing half",
        "axes interleaved", "mrope_section 11, 11, 10", "max_position_embeddings"}) {
    EXPECT_THAT(model.assumed, Contains(HasSubstr(line)));
  }
  EXPECT_THAT(read_model(scaled(R"("rope_theta": 4)")).assumed,
              mentions("schedule default", "absent"));
  const Model oss = read_model(config_of("gpt_oss"));
  EXPECT_FALSE(oss.layers[0].spec.schedule.truncate);
  EXPECT_THAT(oss.assumed, Contains(HasSubstr("schedule yarn")));
}

TEST(Config, TakesConventionsFromTheModelType) {
  EXPECT_EQ(spec_of(config_of("cohere")).pairing, Pairing::interleaved);
  EXPECT_EQ(spec_of(config_of("glm4")).pairing, Pairing::interleaved);
  EXPECT_EQ(spec_of(config_of("glm4_moe", R"("head_dim": 128)")).pairing, Pairing::half);
  EXPECT_EQ(spec_of(config_of("nanochat")).sign, Sign::reversed);
  EXPECT_EQ(spec_of(config_of("deepseek_v2")).pairing, Pairing::interleaved);
  EXPECT_EQ(spec_of(config_of("kimi_k2")).pairing, Pairing::interleaved_to_half);
  EXPECT_EQ(spec_of(config_of("deepseek_v3", R"("rope_interleave": false)")).pairing,
            Pairing::half);
}

TEST(Config, CanReadOrRefuseEveryRowOfTheTable) {
  for (const std::string& name : config::model_type_names()) {
    const config::Section row = config::model_type(name).row;
    for (const char* link : {"text", "vision", "like"}) {
      EXPECT_TRUE(config::model_type(row.text(link).value_or(name)).known()) << name;
    }
    if (row.has("text")) continue;
    const std::string error =
        error_of(config_of(name, R"("position_embedding_type": "rope", "use_mem_rope": true,
                     "use_rotary_positional_embeddings": true, "seq_length": 8192)"),
                 {.head_dim = 128, .axes = row.has("is_vision") ? Axes::axial : Axes::single});
    // Its default fraction of 128 channels is odd.
    if (name == "moonshine") continue;
    const char* expected = row.has("no_rope")   ? "no RoPE"
                           : row.has("refused") ? "no spec"
                                                : "accepted";
    EXPECT_THAT(error, HasSubstr(expected)) << name;
  }
}

TEST(Config, FindsTheLanguageModelInsideItsWrappers) {
  const Model omni = read_model(config_of("qwen2_5_omni", R"("rope_theta": 3,
      "thinker_config": {"text_config": {"rope_theta": 7}})"));
  EXPECT_EQ(omni.model_type, "qwen2_5_omni");
  EXPECT_EQ(omni.layers[0].spec.base, 7);
  EXPECT_EQ(omni.layers[0].spec.axes, Axes::chunked);
  EXPECT_THAT(omni.notes, mentions("rope_theta = 3", "thinker_config.text_config"));
  EXPECT_EQ(
      spec_of(config_of("internvl_chat", R"("llm_config": {"model_type": "cohere"})")).pairing,
      Pairing::interleaved);
  EXPECT_THAT(spec_of(config_of("qwen2_vl", R"("hidden_size": 256, "num_attention_heads": 16,
      "rope_scaling": {"type": "mrope", "rope_type": "default", "mrope_section": [2, 3, 3]})"))
                  .sections,
              ElementsAre(2, 3, 3));
  EXPECT_EQ(error_of(config_of("mistral3")), "text_config is missing");
}

TEST(Config, GivesAnOlderScalingToJustTheLayersThatTransformersDoes) {
  const std::string scaling = R"("rope_scaling": {"rope_type": "linear", "factor": 8})";
  const Model gemma =
      read_model(config_of("gemma3_text", scaling + R"(, "rope_local_base_freq": 7)"));
  ASSERT_THAT(gemma.layers, are_types("full_attention", "sliding_attention"));
  EXPECT_EQ(gemma.layers[0].spec.schedule.factor, 8);
  EXPECT_EQ(gemma.layers[0].spec.base, 1e6);
  EXPECT_EQ(gemma.layers[1].spec.schedule, Schedule{});
  EXPECT_EQ(gemma.layers[1].spec.base, 7);
  EXPECT_EQ(read_model(config_of("modernbert", scaling)).layers[1].spec.schedule.factor, 8);
}

TEST(Config, ReadsValuesThatAreListedByLayer) {
  const std::string types =
      R"("layer_types": ["sliding_attention", "full_attention", "full_attention"], )";
  const Model step = read_model(config_of("step3p5", types + R"("rope_theta": [5, 7, 7],
                                                    "partial_rotary_factors": [1, 0.5, 0.5])"));
  EXPECT_EQ(step.layers[0].spec.base, 7);
  EXPECT_EQ(step.layers[0].spec.rotary_dim, 64);
  EXPECT_EQ(step.layers[1].spec.base, 5);
  EXPECT_THAT(error_of(config_of("step3p5", types + R"("rope_theta": [5, 7, 9])")),
              HasSubstr("2 values"));
  const Model gemma = read_model(
      config_of("gemma4_text",
                types + R"("per_layer_config": {"01": {"head_dim": 64}, "02": {"head_dim": 64}})"));
  EXPECT_EQ(gemma.layers[0].spec.head_dim, 64);
  EXPECT_EQ(gemma.layers[0].spec.schedule.moving_planes, 8);
  EXPECT_EQ(gemma.layers[1].spec.head_dim, 256);
}

TEST(Config, NotesTheLayersThatHaveNoRope) {
  const Model keyed = read_model(llama(R"("rope_parameters": {"full_attention": null,
                                           "sliding_attention": {"rope_theta": 7}})"));
  EXPECT_THAT(keyed.layers, are_types("sliding_attention"));
  EXPECT_THAT(keyed.notes, mentions("full_attention", "no RoPE"));
  EXPECT_THAT(read_model(config_of("smollm3", R"("no_rope_layers": [1, 1, 0])")).notes,
              mentions("1 of 3", "no RoPE"));
  EXPECT_THAT(error_of(llama(R"("layer_types": ["full_attention", "sliding_attention"],
                                "rope_parameters": {"full_attention": {}})")),
              HasSubstr("rope_parameters.sliding_attention is missing"));
}

TEST(Config, ReadsAVisionTowerOnlyWhenAsked) {
  const std::string json = config_of("mistral3", R"("text_config": {"head_dim": 128},
      "vision_config": {"hidden_size": 1024, "num_attention_heads": 16})");
  EXPECT_THAT(read_model(json).layers, are_types("default"));
  EXPECT_THAT(read_model(json).notes, Contains(HasSubstr("--layer-type vision")));
  EXPECT_THAT(read_model(json, {.layer_type = "vision"}).layers, are_types("vision"));
  EXPECT_EQ(spec_of(json, {.layer_type = "vision"}),
            (Spec{.head_dim = 64, .rotary_dim = 64, .axes = Axes::axial_alternating}));
  EXPECT_THAT(error_of(json, {.layer_type = "audio"}), HasSubstr("choose from default, vision"));
}

TEST(Config, MapsEachSpellingOfASchedule) {
  const std::string lists = R"(, "short_factor": [1, 1, 1, 1], "long_factor": [1, 2, 3, 4])";
  for (const auto& [block, kind] : std::vector<std::pair<std::string, std::string>>{
           {R"("linear")", "linear"},
           {R"("dynamic")", "dynamic"},
           {R"("ntk")", "ntk:vllm"},
           {R"("ntk", "mixed_b": 0.5)", "ntk:mixed"},
           {R"("dynamic", "alpha": 9)", "ntk"},
           {R"("yarn", "attn_factor": 0.9)", "yarn:vllm"},
           {R"("deepseek_yarn")", "yarn:deepseek"},
           {R"("su")" + lists, "longrope"},
           {R"("proportional")", "proportional"},
           {R"("longrope", "short_mscale": 1.1, "long_mscale": 1.2)" + lists, "longrope:mscale"}}) {
    const Schedule schedule = spec_of(scaled(R"("factor": 2, "type": )" + block)).schedule;
    EXPECT_EQ(name(schedule.kind), kind);
    EXPECT_EQ(schedule.factor, kind == "ntk" ? 9 : 2);
  }
  EXPECT_EQ(
      spec_of(config_of("phi3", R"("head_dim": 8, "rope_scaling": {"type": "yarn")" + lists + "}"))
          .schedule.kind,
      ScheduleKind::longrope);
}

TEST(Config, ResolvesWhatAScheduleLeavesImplicit) {
  const Schedule ratio = spec_of(scaled(R"("type": "yarn", "factor": null, "beta_fast": 0,
                                           "original_max_position_embeddings": 512)"))
                             .schedule;
  EXPECT_EQ(ratio.factor, 8);
  EXPECT_EQ(ratio.beta_fast, 32);
  EXPECT_EQ(
      spec_of(scaled(R"("type": "yarn", "factor": 2)")).schedule.original_max_position_embeddings,
      4096);
}

TEST(Config, RefusesWhatIsUnknownMissingOrContradicted) {
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {scaled(R"("type": "spiral")"), "'spiral'"},
           {scaled(R"("type": "linear", "factor": 2, "facter": 3)"), "rope_scaling.facter"},
           {scaled(R"("type": "linear")"), "rope_scaling.factor is missing"},
           {scaled(R"("type": "llama3", "factor": 8)"), "low_freq_factor is missing"},
           {scaled(R"("type": "linear", "rope_type": "yarn", "factor": 2)"), "contradicts"},
           {scaled(R"("type": "yarn", "attention_factor": 0)"), "attention_factor = 0"},
           {scaled(R"("type": "yarn", "extrapolation_factor": 0.5)"), "extrapolation_factor"},
           {scaled(R"("type": "su", "short_factor": [1], "long_factor": [1])"),
            "short_factor has 1"},
           {scaled(R"("mrope_section": [1, 1, 1])"), "adds up to 3"},
           {scaled(R"("type": "xdrope", "alpha": 1000)"), "cannot express"},
           {llama(R"("rotary_dim": 4, "partial_rotary_factor": 0.25)"), "contradicts"},
           {config_of("hunyuan_vl_text"), "cannot express"},
           {scaled(R"("factor": 4)"), "--schedule"},
           {llama(R"("rope_magic": 1)"), "--ignore-key rope_magic"},
           {config_of("novel", R"("rope_theta": 7)"), "--head-dim"}}) {
    EXPECT_THAT(error_of(json), HasSubstr(cause)) << json;
  }
}

TEST(Config, RefusesAModelWithNoRope) {
  for (const std::string& json :
       {config_of("gpt2"), config_of("nemotron_h", R"("rope_theta": 10000)"),
        config_of("falcon", R"("alibi": true)"), config_of("granitemoehybrid"), config_of("zamba2"),
        config_of("olmo_hybrid", R"("rope_parameters": {"rope_theta": null})")}) {
    EXPECT_THAT(error_of(json), HasSubstr("the model has no RoPE")) << json;
  }
  for (const std::string& json :
       {config_of("novel", R"("head_dim": 64, "id2property": 1)"), std::string("{}")})
    EXPECT_THAT(error_of(json), HasSubstr("cannot tell")) << json;
}

TEST(Config, NotesEachKeyThatHasNoEffect) {
  const Model model = read_model(llama(R"("rope_scaling":
      {"type": "linear", "factor": 2, "finetuned": true, "beta_fast": 3, "llama_4_scaling_beta": 0.1})"));
  for (const char* key : {"finetuned", "beta_fast", "llama_4_scaling_beta"}) {
    EXPECT_THAT(model.notes, Contains(HasSubstr(key)));
  }
  EXPECT_THAT(read_model(scaled(R"("type": "linear", "factor": 2)")).notes, IsEmpty());
}

TEST(Config, SaysWhereTransformersWouldNotFollowTheFile) {
  for (const std::string& json :
       {llama(R"("partial_rotary_factor": 0.5)"), config_of("gpt_neox", R"("rope_theta": 7)"),
        config_of("olmo3", R"("rope_theta": 7)"),
        config_of("deepseek_v2", R"("rope_interleave": false)")}) {
    EXPECT_THAT(read_model(json).notes, Contains(HasSubstr("transformers ignores"))) << json;
  }
}

TEST(Overrides, ReplaceWhatWouldBeAssumed) {
  const Model model = read_model(config_of("nanochat"), {.head_dim = 64,
                                                         .base = 7,
                                                         .pairing = Pairing::interleaved,
                                                         .window = Window::tail,
                                                         .sign = Sign::forward,
                                                         .max_position_embeddings = 99});
  EXPECT_EQ(model.layers[0].spec, (Spec{.head_dim = 64,
                                        .rotary_dim = 64,
                                        .base = 7,
                                        .pairing = Pairing::interleaved,
                                        .window = Window::tail,
                                        .max_position_embeddings = 99}));
  EXPECT_THAT(model.assumed, IsEmpty());
}

TEST(Overrides, KeepTheRotatedSliceOfALatentHead) {
  EXPECT_EQ(spec_of(config_of("deepseek_v3")).head_dim, 192);
  EXPECT_EQ(spec_of(config_of("deepseek_v3"), {.head_dim = 576}).rotary_dim, 64);
  EXPECT_EQ(spec_of(config_of("deepseek_v4"), {.head_dim = 64, .layer_type = "main"}).rotary_dim,
            64);
}

TEST(Overrides, RescueAFileThatLacksOrCannotExpressAValue) {
  EXPECT_EQ(spec_of("{}", {.head_dim = 32, .base = 7}),
            (Spec{.head_dim = 32, .rotary_dim = 32, .base = 7}));
  EXPECT_THAT(spec_of(config_of("ernie4_5_vl_moe_text",
                                R"("rope_scaling": {"mrope_section": [22, 22, 20]})"),
                      {.axes = Axes::single})
                  .sections,
              IsEmpty());
  EXPECT_EQ(spec_of(scaled(R"("type": "spiral", "turns": 3)"), {.schedule = ScheduleKind::plain})
                .schedule,
            Schedule{});
  EXPECT_EQ(spec_of(llama(R"("rotary_dim": 4, "partial_rotary_factor": 0.25)"), {.rotary_dim = 6})
                .rotary_dim,
            6);
}

TEST(Overrides, ReadTheScalingAsAnotherKindAndSpareUnscaledLayers) {
  EXPECT_EQ(spec_of(config_of("gpt_oss"), {.schedule = ScheduleKind::yarn_ggml}).schedule,
            with_kind(spec_of(config_of("gpt_oss")).schedule, ScheduleKind::yarn_ggml));
  const Model gemma =
      read_model(config_of("gemma4_text"), {.schedule = ScheduleKind::proportional_vllm});
  EXPECT_EQ(gemma.layers[0].spec.schedule.kind, ScheduleKind::proportional_vllm);
  EXPECT_EQ(gemma.layers[1].spec.schedule.kind, ScheduleKind::plain);
}

TEST(Config, OfMiniMaxIsFollowedWhereTransformersIsNot) {
  const Model model = read_model(
      config_of("minimax_m2", R"("head_dim": 128, "rotary_dim": 64, "rope_theta": 5e6)"));
  EXPECT_EQ(model.layers[0].spec.rotary_dim, 64);
  EXPECT_THAT(model.notes, mentions("rotary_dim", "transformers"));
}

TEST(Config, OfNemotronHHasNoRope) {
  EXPECT_THAT(
      error_of(config_of("nemotron_h",
                         R"("attention_head_dim": 128, "time_step_limit": [0.0, Infinity])")),
      HasSubstr("no RoPE"));
}

TEST(Config, OfAnUnknownTypeIsReadWithThePairingAsAGuess) {
  const Model model =
      read_model(config_of("mimo", R"("head_dim": 128, "rope_theta": 640000, "use_mrope": false)"));
  EXPECT_EQ(model.layers[0].spec.base, 640000);
  EXPECT_THAT(model.assumed, mentions("pairing half", "unknown"));
}

}  // namespace
}  // namespace ropecheck
