#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "harness/cases/schema.hpp"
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
    const Spec& spec = model.layers.front().spec;
    // An image model may have no largest size.
    EXPECT_TRUE(spec.max_position_embeddings > 0 || spec.axis_count() > 1) << name;
    EXPECT_THAT(model.assumed, testing::Each(testing::Not(HasSubstr("guess")))) << name;
  }
}

/// The file holds what was read from each model's own, whole config.json.
TEST(Presets, ReadLikeTheConfigsThatTheyComeFrom) {
  std::ifstream rows(SOURCE_FOLDER "/tests/reference/published_specs.jsonl");
  int compared = 0;
  for (std::string line; std::getline(rows, line); ++compared) {
    const Json row = Json::parse(line);
    std::vector<std::pair<std::string, Spec>> published;
    for (const auto& layer : row["layers"].items())
      read_json(layer.value(), published.emplace_back(layer.key(), Spec{}).second);
    EXPECT_EQ(specs_of(preset_text(row["preset"].get<std::string>())), published) << row["model"];
  }
  EXPECT_EQ(compared, 12);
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
