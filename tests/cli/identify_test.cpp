#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using nlohmann::json;

class Identify : public CommandTest {
 protected:
  json identity(const std::string& arguments) const {
    const Finished run = ropecheck("identify --json - " + arguments);
    EXPECT_EQ(run.status, 0) << run.err;
    return json::parse(run.out);
  }

  json measured(const std::string& arguments) const {
    const json all = identity(arguments);
    return all["probes"][all["main"].get<int>()];
  }
};

TEST_F(Identify, FindsTheTightestPrecision) {
  for (const auto& [target, precision] :
       {std::pair{"plain:f64", "f64"}, std::pair{"cpu", "strict"}, std::pair{"plain:pow", "f32"},
        std::pair{"plain:framework", "framework"}, std::pair{"plain:fast-math", "fast-math"}})
    EXPECT_EQ(identity(target)["precision"], precision) << target;
  EXPECT_EQ(identity("fault:bf16-positions")["precision"], nullptr);
}

TEST_F(Identify, BelievesTheProbesAndNotTheDeclaration) {
  EXPECT_EQ(identity("fault:pairing-ignored")["declaration"]["pairing"], json{"half"});
  EXPECT_EQ(identity("fault:partial-ignored")["declaration"].count("partial"), 0U);
  EXPECT_EQ(measured("fault:reversed-sign")["spec"]["sign"], "reversed");
  EXPECT_EQ(measured("fault:counts-from-one")["offset"], 1);
  EXPECT_EQ(identity("fault:base-ignored")["probes"][0]["spec"]["base"], 10000);
}

TEST_F(Identify, ReadsAModelsScheduleAndGain) {
  const json probe = measured("plain:f64 --model gpt-oss");
  EXPECT_EQ(probe["spec"], probe["asked"]);
  EXPECT_NEAR(probe["gain"].get<double>(), 1.3466, 1e-4);
  EXPECT_EQ(measured("fault:yarn-always-truncates --model gpt-oss")["spec"]["schedule"]["truncate"],
            true);
  EXPECT_EQ(measured("fault:llama3-ignored --model llama-3.1-8b")["spec"].count("schedule"), 0U);
}

TEST_F(Identify, ListsFrequenciesOfNoKnownSchedule) {
  const json probe = measured("fault:bf16-frequencies");
  EXPECT_EQ(probe["spec"]["schedule"]["name"], "explicit");
  EXPECT_NEAR(probe["frequencies"][1].get<double>(), 0.8203125, 1e-6);
}

TEST_F(Identify, SuggestsNothingThatWouldNotPass) {
  EXPECT_EQ(identity("fault:counts-from-one")["declaration"], nullptr);
  EXPECT_EQ(identity("fault:base-ignored")["declaration"]["spec"]["base"], 10000);
}

TEST_F(Identify, ACacheIsMeasuredByItsOwnCount) {
  EXPECT_EQ(measured("plain:cache")["spec"]["base"], 300000);
}

TEST_F(Identify, AKernelThatRotatesNothingIsRefused) {
  expect_refusal(ropecheck("identify fault:all-zeros"), "no rotation could be measured");
}

}  // namespace
}  // namespace ropecheck
