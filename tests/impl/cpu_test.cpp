#include "harness/cases/inputs.hpp"
#include "properties/generators/generator.hpp"
#include "properties/support/trial.hpp"
#include "tests/impl/cpu_targets.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

class InstructionSet : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Cpu, InstructionSet, testing::ValuesIn(rotating_cpu_targets()), test_name);

TEST_P(InstructionSet, PassesEveryPropertyAndRepeatsItselfBitForBit) {
  const Coverage coverage = expect_no_alarm(*in_this_process(GetParam()), 100);
  EXPECT_EQ(coverage.bit_different, 0);
  EXPECT_EQ(coverage.nearest_too_far, std::nullopt);
}

TEST_P(InstructionSet, IsRightWhenItUsesThreads) {
  const Spec spec{128, 128};
  const Call call{
      .batch = 3, .tokens = 343, .q_heads = 4, .k_heads = 1, .positions = index_range(0, 1029)};
  const Outcome outcome =
      run_case(*in_this_process(GetParam()), {}, find_property("reference"), {spec, {call}});
  EXPECT_FALSE(outcome.failure);
  EXPECT_EQ(outcome.coverage.compared, call.shape(spec).elements());
}

/// The bound admits a tie going either way, so the conversions get a sharper test of their own.
TEST_P(InstructionSet, RoundsItsF32ResultToNearestEvenForEveryInput) {
  const auto target = in_this_process(GetParam());
  Session session(*target, {}, {2, 2});
  for (const DType dtype : {DType::f16, DType::bf16}) {
    Call call{.dtype = dtype, .tokens = 32768, .k_heads = 1, .positions = index_range(0, 32768)};
    Tensor narrow(dtype, call.shape(session.spec()));
    Tensor wide(DType::f32, narrow.shape());
    for (Index i = 0; i < narrow.shape().elements(); ++i) {
      store_as(narrow.data(0, i), static_cast<std::uint16_t>(i / 2 + i % 2 * 777));
      wide.set(0, i, narrow.at(0, i));
    }
    const Tensor actual = session.run(call, narrow).rotated();
    call.dtype = DType::f32;
    const Tensor unrounded = session.run(call, wide).rotated();
    for (Index i = 0; i < narrow.shape().elements(); ++i) {
      ASSERT_TRUE(same_bits(actual.at(0, i), round_to(dtype, unrounded.at(0, i))))
          << name(dtype) << " " << i;
    }
  }
}

TEST(Cpu, RoundsEveryF16ToTheNearest8BitValueAndSaturates) {
  const auto target = in_this_process("cpu");
  Session session(*target, {}, {4, 2});
  Call call{
      .dtype = DType::f16, .tokens = 65536, .k_heads = 1, .positions = std::vector<Index>(65536)};
  Tensor x(DType::f16, call.shape(session.spec()));
  for (Index token = 0; token < call.tokens; ++token)
    store_as(x.data(2 * token, 3), static_cast<std::uint16_t>(token));
  for (const DType dtype : {DType::e4m3, DType::e5m2}) {
    call.conversion = {dtype, 0.5};
    const Tensor y = session.run(call, x).q;
    for (Index token = 0; token < call.tokens; ++token) {
      const double within =
          std::clamp(x.at(2 * token, 3) / 2, -largest_finite(dtype), largest_finite(dtype));
      ASSERT_TRUE(same_bits(y.at(token, 3), round_to(dtype, within)))
          << name(dtype) << " " << token;
    }
  }
}

}  // namespace
}  // namespace ropecheck
