#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using Ggml = CommandTest;

TEST_F(Ggml, PassesAtItsDeclaredPrecision) {
  const Finished run = ropecheck("check ggml --seed 1");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Ggml, DriftsTooFarForStrict) {
  const Finished run =
      ropecheck("check ggml --seed 1 --level quick --only reference --precision strict");
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(ropecheck("replay " + saved_case() + " ggml").status, 1);
  EXPECT_EQ(ropecheck("replay " + saved_case() + " ggml --precision f32").status, 0);
}

}  // namespace
}  // namespace ropecheck
