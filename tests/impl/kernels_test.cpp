#include "harness/cases/inputs.hpp"
#include "impl/cpu/rope.hpp"
#include "impl/kernels/grid.hpp"
#include "properties/support/trial.hpp"
#include "tests/impl/cpu_targets.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

TEST(CudaEmulation, PassesEveryPropertyAndRepeatsItselfBitForBit) {
  EXPECT_EQ(expect_no_alarm(*in_this_process("cuda:emulated"), 100).bit_different, 0);
}

TEST(CudaEmulation, PacketsOf16BytesAreUsedOnlyWhereAllAreWholeAndAligned) {
  alignas(16) static std::array<char, 32> memory;
  const ropecheck_heads heads{
      4, memory.data(), memory.data(), {1024, 512, 128, 1}, {1024, 512, 128, 1}};
  const ropecheck_rotation usual{.dtype = ROPECHECK_BF16,
                                 .batch = 1,
                                 .tokens = 2,
                                 .head_dim = 128,
                                 .rotary_dim = 128,
                                 .q = heads};
  const auto width_with = [&](auto change) {
    ropecheck_rotation rotation = usual;
    change(rotation);
    return kernels::grid_for(rotation, true).width;
  };
  EXPECT_EQ(width_with([](auto&) {}), 8);
  EXPECT_EQ(width_with([](auto& r) { r.rotary_dim = 120; }), 1);
  EXPECT_EQ(width_with([](auto& r) { r.q.output = &memory[2]; }), 1);
  EXPECT_EQ(width_with([](auto& r) { r.q.input_strides[2] = 132; }), 1);
}

class DensePath : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Cpu, DensePath, testing::ValuesIn(rotating_cpu_targets()), test_name);

/// Every bit pattern, against the general path, which a channel stride selects.
TEST_P(DensePath, GivesTheBitsOfTheGeneralOne) {
  const auto target = in_this_process(GetParam());
  for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
    Session session(*target, {}, {64, 64, 1e4, pairing});
    for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
      Call call{.dtype = dtype, .tokens = 1024, .k_heads = 1, .positions = index_range(0, 1024)};
      Tensor x = make_input(session.spec(), call);
      for (Index i = 0; i < x.shape().elements() && dtype != DType::f32; ++i)
        store_as(x.data(0, i), static_cast<std::uint16_t>(i * 257));
      const Tensor dense = session.run(call, x).rotated();
      call.storage.inputs[0].padding[3] = 1;
      const Tensor general = session.run(call, x).rotated();
      for (Index i = 0; i < x.shape().elements(); ++i)
        ASSERT_TRUE(same_bits(dense.at(0, i), general.at(0, i))) << name(dtype) << " " << i;
    }
  }
}

TEST(Cpu, IsRightWhenItsOutputGoesPastTheCache) {
  for (const auto& [dtype, pairing] : {std::pair{DType::f32, Pairing::half},
                                       {DType::f16, Pairing::interleaved},
                                       {DType::bf16, Pairing::half}}) {
    const Index tokens = cpu::kStreamedBytes / (32 * 128 * size_of(dtype));
    const Call call{.dtype = dtype,
                    .tokens = tokens,
                    .q_heads = 32,
                    .k_heads = 1,
                    .positions = index_range(0, tokens)};
    EXPECT_FALSE(run_case(*in_this_process("cpu"), {}, find_property("reference"),
                          {{128, 128, 1e4, pairing}, {call}})
                     .failure);
  }
}

}  // namespace
}  // namespace ropecheck
