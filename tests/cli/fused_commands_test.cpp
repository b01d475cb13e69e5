// `identify`, `report` and `replay` on fused kernels.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using testing::HasSubstr;
using FusedCommands = CommandTest;

TEST_F(FusedCommands, IdentifyFindsHowANormRounds) {
  for (const auto& [target, precision] : {std::pair{"cpu:fused", "strict,norm=wide"},
                                          {"plain:norm-staged", "f32,norm=staged"},
                                          {"plain:norm-eager", "framework,norm=eager"},
                                          {"plain:norm-narrow", "framework,norm=narrow"}}) {
    EXPECT_THAT(ropecheck(std::string("identify ") + target).out,
                HasSubstr(std::string("precision=\"") + precision + "\""));
  }
}

TEST_F(FusedCommands, IdentifyCorrectsANormsWeightAndOrder) {
  EXPECT_THAT(ropecheck("identify fault:norm-one-forgotten").out,
              testing::AllOf(HasSubstr("with weight w, before"), HasSubstr("remove norm_weight")));
  EXPECT_THAT(ropecheck("identify fault:norm-too-late").out,
              testing::AllOf(HasSubstr("norm_order=\"after\""), HasSubstr("ROPECHECK_NORM_AFTER")));
  EXPECT_THAT(ropecheck("identify fault:norm-mean-short").out, HasSubstr("No declaration is true"));
}

TEST_F(FusedCommands, IdentifyEliminatesWhereTheRotationIsHidden) {
  EXPECT_THAT(
      ropecheck("identify plain:attention --json -").out,
      testing::AllOf(HasSubstr("\"by_elimination\": true"), HasSubstr("\"precision\": \"f32\"")));
  expect_refusal(ropecheck("identify fault:attention-query-late"), "none of the usual conventions");
}

TEST_F(FusedCommands, AReportMeasuresANormAndJudgesTheCacheToo) {
  const std::string options = " --context 512 --dtype bf16 --seed 1";
  const Finished staged = ropecheck("report plain:norm-staged" + options);
  EXPECT_EQ(staged.status, 0);
  // Two roundings to bf16, and three in the bound.
  EXPECT_THAT(staged.out, testing::ContainsRegex(
                              "bf16 +[67]\\.[0-9]e-03 +all 512 +0\\.9[0-9] +[0-9.]+e-0[23]"));
  for (const auto& [fault, cause] : {std::pair{"norm-mean-short", "taken over D - 1"},
                                     {"cache-unrotated", "cached without its rotation"}}) {
    const Finished wrong = ropecheck(std::string("report fault:") + fault + options);
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.out, HasSubstr(cause));
  }
}

TEST_F(FusedCommands, AReportRefusesWhatHasNoPlanesToMeasure) {
  expect_refusal(ropecheck("report plain:attention"), "attention does not show the rotated values");
  expect_refusal(ropecheck("report plain:norm-layer"), "a LayerNorm mixes the planes");
}

TEST_F(FusedCommands, AFindingReplaysOnItsKernelAndPassesOnACorrectOne) {
  EXPECT_EQ(
      ropecheck("check fault:cache-unrotated --level quick --only cache-write --seed 1").status, 1);
  EXPECT_EQ(ropecheck("replay " + saved_case() + " fault:cache-unrotated").status, 1);
  EXPECT_EQ(ropecheck("replay " + saved_case() + " plain:paged").status, 0);
  EXPECT_EQ(ropecheck("replay " + saved_case() + " cpu").status, 2);
}

}  // namespace
}  // namespace ropecheck
