#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using OpenCl = CommandTest;

TEST_F(OpenCl, PassesEveryProperty) {
  const Finished run =
      ropecheck("check opencl --level quick --seed 1 --jobs 1 --timeout 60 --require bitwise");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, testing::HasSubstr("properties 15 passed"));
}

TEST_F(OpenCl, WithNoDeviceItSaysSo) {
  expect_refusal(ropecheck("check opencl", "OCL_ICD_VENDORS=."), "there is no OpenCL device");
}

}  // namespace
}  // namespace ropecheck
