#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

class PlainKernel : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, PlainKernel, testing::ValuesIn(builtins_named("plain:")), test_name);

TEST_P(PlainKernel, RaisesNoAlarm) { expect_no_alarm(*in_this_process(GetParam()), 64); }

}  // namespace
}  // namespace ropecheck
