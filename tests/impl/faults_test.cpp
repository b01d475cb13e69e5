#include <set>

#include "properties/core/case_file.hpp"
#include "properties/search/replay.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

/// It takes 9 GB and a minute, so the soak runs it.
constexpr std::string_view kNeedsDeep = "fault:int32-index";

std::vector<std::string> quick_faults() {
  std::vector<std::string> faults = builtins_named("fault:");
  std::erase(faults, kNeedsDeep);
  return faults;
}

class Fault : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Fault, testing::ValuesIn(quick_faults()), test_name);

TEST_P(Fault, IsCaughtByItsPropertyWithASmallCaseThatReplays) {
  const Property& property = find_property(builtin(GetParam()).caught_by);
  const Seconds timeout{2};
  const Result result = gate(GetParam(), {.level = Level::quick,
                                          .seed = 1,
                                          .conditions = {.timeout = timeout},
                                          .only = {&property},
                                          .shrink_budget = Seconds(300)});
  ASSERT_EQ(result.verdict, Verdict::failed);
  const Finding& finding =
      std::ranges::find(result.properties, property.name, &PropertyResult::name)->findings.at(0);
  EXPECT_TRUE(finding.confirmed);
  const Case& c = finding.reproducer.failing;
  if (!property.aim.gaussian_sample) {
    EXPECT_LE(c.calls.front().shape(c.spec).vectors(), 8);
  }

  Reproducer saved = parse_case_file(format_case_file(finding.reproducer));
  const Outcome again = replay(*in_a_worker(GetParam()), saved, timeout);
  EXPECT_EQ(again.failure, finding.reproducer.failure);
}

TEST(Faults, EveryPropertyHasOne) {
  std::set<std::string, std::less<>> covered;
  for (const std::string& fault : quick_faults()) covered.insert(builtin(fault).caught_by);
  for (const Property* property : all_properties())
    EXPECT_TRUE(covered.contains(property->name)) << property->name;
}

}  // namespace
}  // namespace ropecheck
