#include "harness/processes/words.hpp"

#include <gtest/gtest.h>

#include "harness/processes/protocol.hpp"

namespace ropecheck {
namespace {

TEST(Words, AFrameComesBackAsItWas) {
  const Frame frame{
      .operation = Operation::append,
      .slot_bytes = Index{1} << 40,
      .tensors = {{Operand::q, {{Operand::q, -64}, ElementType::bf16, {2, 0, 3}, {-1, 7, 1}}},
                  {Operand::positions, {{Operand::k, 8}, ElementType::i32}}},
      .regions = {{Operand::q, {4096, 8192}}},
      .scalars = {{Scalar::gain, -0.1}, {Scalar::seq_len, 5e-324}},
      .holds_result = true};
  std::string line;
  append_words(frame, line);
  std::string_view left = line;
  EXPECT_EQ(take_words<Frame>(left), frame);
  EXPECT_EQ(left, "");
}

}  // namespace
}  // namespace ropecheck
