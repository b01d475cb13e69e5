#include <filesystem>
#include <string>

#include "harness/cases/inputs.hpp"
#include "properties/support/trial.hpp"
#include "tests/support/command.hpp"
#include "tests/support/targets.hpp"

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
  expect_refusal(ropecheck("check opencl:fused", "OCL_ICD_VENDORS=."), "there is no OpenCL device");
}

/// One variant, as each takes over a second to compile. The emulation runs the same body in all.
TEST(FusedOpenCl, IsRightOnDenseAndStridedHeadsOfAnyWidth) {
  const auto target = in_a_worker(
      std::filesystem::path(ROPECHECK_COMMAND).replace_filename("ropecheck-opencl_fused.so"));
  for (const Spec& spec : {Spec{128, 128}, Spec{512, 64}}) {
    for (const Index channel_padding : {0, 1}) {
      Call call{.dtype = DType::bf16,
                .batch = 2,
                .tokens = 3,
                .q_heads = 10,
                .k_heads = 5,
                .positions = index_range(100000, 100006)};
      call.norm.seed = 1;
      call.slots = {7, 0, -1, 3, 4, 9};
      call.storage.inputs[2].padding[3] = channel_padding;
      call.storage.in_place = channel_padding == 0;
      const Outcome outcome =
          run_case(*target, {.timeout = Seconds{60}}, find_property("reference"), {spec, {call}});
      EXPECT_FALSE(outcome.failure) << spec.head_dim << " " << channel_padding;
      EXPECT_GT(outcome.coverage.judged, 0);
    }
  }
}

}  // namespace
}  // namespace ropecheck
