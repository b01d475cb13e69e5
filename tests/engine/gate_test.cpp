#include "engine/gate/gate.hpp"

#include "engine/gate/plan.hpp"
#include "report/results.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

std::string result_without_time(const std::string& target, const GateOptions& options) {
  Result result = gate(target, options);
  result.seconds = 0;
  return json_report({{result}}, false);
}

TEST(Gate, CpuPassesWithEveryFeatureOfTheQuickLevelExercised) {
  const Result result = gate("cpu", {.level = Level::quick, .seed = 1, .jobs = 2});
  EXPECT_EQ(result.verdict, Verdict::passed);
  for (const PropertyResult& property : result.properties) {
    const bool is_of_other_kernels = property.name == "norm-scaling" ||
                                     property.name == "cache-write" || property.name == "sharding";
    EXPECT_EQ(property.status, is_of_other_kernels ? Status::skipped : Status::passed);
  }
  ASSERT_EQ(result.not_exercised.size(), 2U);
  for (const Gap& gap : result.not_exercised) {
    EXPECT_EQ(gap.reason,
              gap.feature == "packed sequences" ? "not declared" : "needs --level deep");
  }
}

TEST(Gate, TheFirstFindingIsToldOnceAndBeforeTheOtherPropertiesRun) {
  std::vector<Progress> told;
  const auto target = in_a_worker("fault:reversed-sign");
  run_gate(*target, {}, {.level = Level::quick, .seed = 1}, [&](const Progress& progress) {
    if (progress.first_finding != nullptr) told.push_back(progress);
  });
  ASSERT_EQ(told.size(), 1U);
  EXPECT_EQ(told.front().property, "reference");
  EXPECT_LT(told.front().done, told.front().total / 2);
}

TEST(Gate, TheStandardLevelHasTenThousandCases) {
  Index cases = 0;
  for (const Property* property : all_properties())
    cases += blocks_of(*property, Level::standard).back().end;
  EXPECT_GE(cases, 10000);
}

TEST(Gate, TheNumberOfJobsChangesNothing) {
  for (const char* target : {"cpu", "fault:motionless-planes"}) {
    GateOptions options{.level = Level::quick, .seed = 3, .only = {&find_property("reference")}};
    options.shrink_budget = Seconds(300);
    const std::string alone = result_without_time(target, options);
    options.jobs = 3;
    EXPECT_EQ(result_without_time(target, options), alone);
  }
}

TEST(Gate, AFaultInGlobalStateIsSavedWithTheOneCaseThatSetsItUp) {
  const Result result =
      gate("fault:base-cached-globally",
           {.level = Level::quick, .seed = 1, .only = {&find_property("reference")}});
  const Reproducer& reproducer = result.properties.front().findings.at(0).reproducer;
  ASSERT_EQ(reproducer.earlier.size(), 1U);
  EXPECT_EQ(reproducer.earlier.front().spec.rotary_dim, reproducer.failing.spec.rotary_dim);
  EXPECT_NE(reproducer.earlier.front().spec.base, reproducer.failing.spec.base);
}

TEST(Gate, PathsThatRoundDifferentlyFailOnlyWhenBitsAreRequired) {
  GateOptions options{
      .level = Level::quick, .seed = 1, .only = {&find_property("kv-cache-offset")}};
  const Result tolerant = gate("plain:loose-pow", options);
  EXPECT_EQ(tolerant.verdict, Verdict::passed);
  EXPECT_GT(tolerant.total.bit_different, 0);
  options.conditions.demands.bitwise = true;
  EXPECT_EQ(gate("plain:loose-pow", options).verdict, Verdict::failed);
  EXPECT_EQ(gate("cpu", options).verdict, Verdict::passed);
}

TEST(Gate, EachPrecisionRejectsTheNextLooserKernel) {
  for (const auto& [target, precision] :
       {std::pair{"plain:pow", "strict"}, std::pair{"plain:strict", "f64"},
        std::pair{"plain:framework", "f32"}, std::pair{"plain:fast-math", "framework"},
        std::pair{"plain:product", "f32,recipe=pow"}}) {
    GateOptions options{.level = Level::quick, .seed = 1, .only = {&find_property("reference")}};
    options.conditions.demands.precision = parse_precision(precision);
    EXPECT_EQ(gate(target, options).verdict, Verdict::failed) << target << " at " << precision;
  }
}

}  // namespace
}  // namespace ropecheck
