#include <set>

#include "engine/gate/redeclared.hpp"
#include "engine/gate/regressions.hpp"
#include "harness/cases/case_file.hpp"
#include "tests/support/causes.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

constexpr Seconds kFaultTimeout{2};

/// A fused kernel is sent only bf16, in which its mistakes are hardest to see.
Declaration at_its_coarsest(Declaration declaration) {
  if (declaration.is_fused()) declaration.dtypes = {DType::bf16};
  return declaration;
}

class AtItsCoarsest final : public Redeclared {
 public:
  explicit AtItsCoarsest(std::unique_ptr<Target> kernel)
      : Redeclared(*kernel, at_its_coarsest(kernel->declaration())), kernel_(std::move(kernel)) {}

 private:
  std::unique_ptr<Target> kernel_;
};

std::vector<Finding> findings_of(const std::string& fault) {
  const Property& property = find_property(builtin(fault).caught_by);
  const auto open = [&] { return std::make_unique<AtItsCoarsest>(in_a_worker(fault)); };
  const Result result = run_gate(*open(), open,
                                 {.seed = 1,
                                  .conditions = {.timeout = kFaultTimeout},
                                  .only = {&property},
                                  .shrink_budget = Seconds(300)});
  EXPECT_EQ(result.verdict, Verdict::failed);
  return std::ranges::find(result.properties, property.name, &PropertyResult::name)->findings;
}

/// Those that need the deep level take 9 GB, so the soak runs them. The fuzzer's tests have the
/// rest.
std::vector<std::string> repeatable_faults() {
  std::vector<std::string> faults = faults_that_need(Needs::nothing);
  std::erase(faults, "fault:copy-race");
  return faults;
}

class Fault : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Fault, testing::ValuesIn(repeatable_faults()), test_name);

TEST_P(Fault, IsCaughtByItsPropertyWithASmallCaseThatReplaysAndNoWrongCause) {
  const std::vector<Finding> findings = findings_of(GetParam());
  const Finding& finding = findings.at(0);
  EXPECT_TRUE(finding.confirmed);
  const Case& c = finding.reproducer.failing;
  const std::set<std::string> need_a_large_call{"fault:truncation",
                                                "fault:large-partial-shuffle",
                                                "fault:staging-overrun",
                                                "fault:grid-cap",
                                                "fault:cache-lost-at-threshold",
                                                "fault:attention-far-positions-wrap",
                                                "fault:window-length-as-position"};
  if (!need_a_large_call.contains(GetParam())) {
    EXPECT_LE(c.calls.front().shape(c.spec).vectors(), 8);
  }

  Reproducer saved = parse_case_file(format_case_file(finding.reproducer));
  const Outcome again = replay(*in_a_worker(GetParam()), saved, kFaultTimeout);
  EXPECT_TRUE(again.failure.value().same_as(finding.reproducer.failure));

  bool named = false;
  for (const Finding& each : findings) {
    EXPECT_NE(rate_cause(GetParam(), each.diagnosis), CauseIs::wrong) << each.diagnosis.cause;
    EXPECT_NE(each.diagnosis.cause.empty(), each.diagnosis.measured.empty());
    named |= !each.diagnosis.cause.empty();
  }
  EXPECT_EQ(named, has_known_cause(GetParam())) << finding.diagnosis.measured;
}

TEST(Faults, ManyAreOfFusedKernels) { EXPECT_GE(builtins_named("fault:", true).size(), 25U); }

TEST(Faults, ARaceIsCaught) { EXPECT_FALSE(findings_of("fault:copy-race").empty()); }

TEST(Faults, EveryPropertyHasOne) {
  std::set<std::string, std::less<>> covered;
  for (const std::string& fault : repeatable_faults()) covered.insert(builtin(fault).caught_by);
  for (const Property* property : all_properties())
    EXPECT_TRUE(covered.contains(property->name)) << property->name;
}

TEST(Faults, FourInFiveHaveTheirCauseNamed) {
  const std::vector<std::string> faults = repeatable_faults();
  EXPECT_GE(faults.size(), 50U);
  EXPECT_GE(5 * std::ranges::count_if(faults, has_known_cause), 4 * std::ssize(faults));
}

}  // namespace
}  // namespace ropecheck
