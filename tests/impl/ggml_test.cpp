#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using Ggml = CommandTest;

TEST_F(Ggml, PassesAtItsDeclaredPrecision) {
  const Finished run = ropecheck("check ggml --seed 1");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Ggml, PassesWithItsNormAndItsCacheWrite) {
  const Finished run = ropecheck("check ggml:fused --seed 1 --level quick");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Ggml, DriftsTooFarForStrict) {
  const Finished run =
      ropecheck("check ggml --seed 1 --level quick --only reference --precision strict");
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(ropecheck("replay " + saved_case() + " ggml").status, 1);
  EXPECT_EQ(ropecheck("replay " + saved_case() + " ggml --precision f32").status, 0);
}

TEST_F(Ggml, PassesOnModelsAndFailsOnGptOssWhoseYarnItTruncates) {
  const std::string check = "check ggml --seed 1 --level quick --only reference --model ";
  for (const char* model :
       {"llama-3.1-8b", "phi-3-128k", "gemma-4", "qwen3.5-27b", "gpt-oss --schedule yarn:ggml",
        "deepseek-v3 --head-dim 64 --pairing interleaved"}) {
    EXPECT_EQ(ropecheck(check + model).status, 0) << model;
  }
  const Finished run = ropecheck(check + "gpt-oss");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, testing::HasSubstr("the target declares yarn:ggml"));
  for (const auto& saved : std::filesystem::directory_iterator(folder() / ".ropecheck"))
    EXPECT_EQ(ropecheck("replay " + saved.path().string() + " ggml").status, 1);
}

}  // namespace
}  // namespace ropecheck
