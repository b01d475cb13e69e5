#include "reference/config/presets.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "reference/config/model.hpp"

namespace ropecheck {
namespace {

using testing::HasSubstr;

std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

std::string_view preset_text(std::string_view name) {
  const auto found = std::ranges::find(presets(), name, &Preset::name);
  return found == presets().end() ? "" : found->config_json;
}

std::vector<std::pair<std::string, Spec>> specs_of(std::string_view json,
                                                   const Overrides& overrides = {}) {
  std::vector<std::pair<std::string, Spec>> specs;
  for (const Layer& layer : read_model(json, overrides).layers)
    specs.emplace_back(layer.type, layer.spec);
  return specs;
}

TEST(Presets, AreTheFilesOfTheCorpusInOrderOfName) {
  EXPECT_TRUE(std::ranges::is_sorted(presets(), {}, &Preset::name));
  std::size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_FOLDER "/corpus/presets")) {
    EXPECT_EQ(preset_text(file.path().stem().string()), text_of(file.path()));
    ++count;
  }
  EXPECT_EQ(presets().size(), count);
}

TEST(Presets, EachNameASourceAndLeaveNothingToAGuess) {
  for (const auto& [name, json] : presets()) {
    EXPECT_THAT(std::string(json), HasSubstr("\"source\": ")) << name;
    const Model model = read_model(json);
    EXPECT_GT(model.layers.front().spec.max_position_embeddings, 0) << name;
    EXPECT_THAT(model.assumed, testing::Each(testing::Not(HasSubstr("guess")))) << name;
  }
}

TEST(Presets, AreEachInTheManual) {
  const std::string manual = text_of(SOURCE_FOLDER "/docs/configs.md");
  for (const Preset& entry : presets())
    EXPECT_THAT(manual, HasSubstr("`" + std::string(entry.name) + "`"));
}

TEST(Presets, ReadLikeTheConfigsThatTheyComeFrom) {
  const std::filesystem::path folder = SOURCE_FOLDER "/../shared/model-configs";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "needs " << folder;
  for (const auto& [name, file] : std::vector<std::pair<std::string, std::string>>{
           {"deepseek-v3", "deepseek-ai--DeepSeek-V3"},
           {"deepseek-v4-flash", "deepseek-ai--DeepSeek-V4-Flash"},
           {"gemma-4", "google--gemma-4-26B-A4B"},
           {"glm-5", "zai-org--GLM-5"},
           {"gpt-oss", "openai--gpt-oss-20b"},
           {"llama-3.1-8b", "meta-llama--Meta-Llama-3.1-8B"},
           {"llama-4-scout", "meta-llama--Llama-4-Scout-17B-16E-Instruct"},
           {"minimax-m2.5", "MiniMaxAI--MiniMax-M2.5"},
           {"mixtral-8x7b", "mistralai--Mixtral-8x7B-v0.1"},
           {"qwen3-8b", "Qwen--Qwen3-8B"},
           {"qwen3-vl-8b", "Qwen--Qwen3-VL-8B-Instruct"},
           {"qwen3.5-27b", "Qwen--Qwen3.5-27B"}}) {
    EXPECT_EQ(specs_of(preset_text(name)), specs_of(text_of(folder / (file + ".json")))) << name;
  }
}

TEST(Presets, HoldTheVisionTowersOfTheirModels) {
  const auto vision = [](std::string_view name) {
    return specs_of(preset_text(name), {.layer_type = "vision"}).front().second;
  };
  EXPECT_EQ(vision("qwen2-vl-7b"), (Spec{.head_dim = 80, .rotary_dim = 80, .axes = Axes::axial}));
  EXPECT_EQ(vision("qwen3-vl-8b"), (Spec{.head_dim = 72, .rotary_dim = 72, .axes = Axes::axial}));
  EXPECT_EQ(vision("gemma-4"), (Spec{.head_dim = 72,
                                     .rotary_dim = 72,
                                     .base = 100,
                                     .pairing = Pairing::half_per_axis,
                                     .axes = Axes::axial}));
  EXPECT_EQ(vision("devstral-small-2").axes, Axes::axial_alternating);
}

}  // namespace
}  // namespace ropecheck
