#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/inputs.hpp"
#include "harness/plugins/plugin_target.hpp"
#include "impl/cuda/emulation.hpp"
#include "impl/kernels/fused_adapter.hpp"
#include "impl/kernels/fused_grid.hpp"
#include "properties/support/trial.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

class FusedInstructionSet : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Cpu, FusedInstructionSet, testing::ValuesIn(builtins_named("cpu:fused-")),
                         test_name);

TEST_P(FusedInstructionSet, PassesEveryPropertyAndRepeatsItselfBitForBit) {
  EXPECT_EQ(expect_no_alarm(*in_this_process(GetParam()), 24).bit_different, 0);
}

TEST(FusedCpu, IsRightWhenItUsesThreads) {
  const Call call{
      .batch = 3, .tokens = 343, .q_heads = 3, .k_heads = 1, .positions = index_range(0, 1029)};
  const Outcome outcome =
      run_case(*in_this_process("cpu:fused"), {}, find_property("reference"), {{128, 128}, {call}});
  EXPECT_FALSE(outcome.failure);
  EXPECT_GT(outcome.coverage.judged, 0);
}

TEST(FusedCudaEmulation, PassesEveryPropertyAndRepeatsItselfBitForBit) {
  EXPECT_EQ(expect_no_alarm(*in_this_process("cuda:fused-emulated"), 24).bit_different, 0);
}

using FusedKernel = int (*)(const ropecheck_fused*, ropecheck_message*);

int fused_on_one_thread(const ropecheck_fused* fused, ropecheck_message* message) {
  return ropecheck_cpu_fused(fused, 1, message);
}

/// The adapter takes a cache's axes for NHD's, so under HND it has tokens and heads exchanged.
template <FusedKernel kKernel>
int with_hnd_and_one_plus_w(const ropecheck_fused* as_nhd, ropecheck_message* message) {
  ropecheck_fused fused = *as_nhd;
  fused.weight_bias = 1;
  for (ropecheck_paged_cache* cache : {&fused.k_cache, &fused.v_cache})
    std::swap(cache->strides[1], cache->strides[2]);
  fused.block_size = 5;
  return kKernel(&fused, message);
}

template <FusedKernel kKernel>
void expect_no_alarm_with_hnd_and_one_plus_w() {
  static constexpr std::array<std::int32_t, 2> kBlockSizes{5, 0};
  ropecheck_plugin plugin =
      kernels::declared_fused_with(kernels::fused_on_host<with_hnd_and_one_plus_w<kKernel>>);
  plugin.cache_layout = ROPECHECK_CACHE_HND;
  plugin.block_sizes = kBlockSizes.data();
  plugin.norm_weight = ROPECHECK_WEIGHT_ONE_PLUS_W;
  PluginTarget target(&plugin);
  expect_no_alarm(target, 8);
}

TEST(FusedCpu, TakesAnHndCacheAndOnePlusW) {
  expect_no_alarm_with_hnd_and_one_plus_w<fused_on_one_thread>();
}

TEST(FusedCudaEmulation, TakesAnHndCacheAndOnePlusW) {
  expect_no_alarm_with_hnd_and_one_plus_w<cuda::emulate_fused>();
}

/// Three tokens at position 0, with one head of two channels, and flat caches of two slots. Each
/// head's root mean square is 2, and q and k are normed in place.
struct SmallFusedCall {
  std::array<float, 6> q{2, -2, 2, 2, -2, 2};
  std::array<float, 6> k = q;
  std::array<float, 7> v{0, 11, 12, 13, 14, 15, 16};
  std::array<float, 2> q_weight{3, 4};
  std::array<float, 2> k_weight{5, 6};
  /// k's cache, V's cache, and one more slot after each.
  std::array<float, 12> caches{};
  std::array<std::int64_t, 3> slots{1, -1, 0};
  std::int64_t position = 0;
  ropecheck_plane plane{};
  ropecheck_rotation rotation{.struct_size = sizeof(ropecheck_rotation),
                              .dtype = ROPECHECK_F32,
                              .pairing = ROPECHECK_HALF,
                              .batch = 1,
                              .tokens = 3,
                              .head_dim = 2,
                              .rotary_dim = 2,
                              .planes = &plane,
                              .positions = &position,
                              .q = {1, q.data(), q.data(), {6, 2, 2, 1}, {6, 2, 2, 1}},
                              .k = {1, k.data(), k.data(), {6, 2, 2, 1}, {6, 2, 2, 1}}};
  ropecheck_fused fused{.struct_size = sizeof(ropecheck_fused),
                        .rotation = &rotation,
                        .q_weight = q_weight.data(),
                        .k_weight = k_weight.data(),
                        .v = v.data(),
                        .v_strides = {6, 2, 2, 1},
                        .v_offset = 1,
                        .k_cache = {caches.data(), {2, 0, 2, 1}, 0},
                        .v_cache = {caches.data(), {2, 0, 2, 1}, 6},
                        .blocks = 2,
                        .block_size = 1,
                        .slots = slots.data(),
                        .slot_strides = {3, 1}};
};

class FusedApi : public testing::TestWithParam<std::string> {
 protected:
  static int run(const ropecheck_fused* fused, ropecheck_message* message = nullptr) {
    return (GetParam() == "cpu" ? fused_on_one_thread : cuda::emulate_fused)(fused, message);
  }
};
INSTANTIATE_TEST_SUITE_P(, FusedApi, testing::Values("cpu", "cuda:emulated"), test_name);

TEST_P(FusedApi, ASlotOutsideTheCacheSkipsOnlyTheWrite) {
  for (const std::int64_t outside : {std::int64_t{-1}, INT64_MIN, std::int64_t{2}, INT64_MAX}) {
    SmallFusedCall call;
    call.slots[1] = outside;
    ASSERT_EQ(run(&call.fused), ROPECHECK_OK);
    EXPECT_THAT(call.q, testing::ElementsAre(3, -4, 3, 4, -3, 4));
    EXPECT_THAT(call.k, testing::ElementsAre(5, -6, 5, 6, -5, 6));
    EXPECT_THAT(call.caches, testing::ElementsAre(-5, 6, 5, -6, 0, 0, 15, 16, 11, 12, 0, 0));
  }
}

TEST_P(FusedApi, QAloneNeedsNoCache) {
  SmallFusedCall call;
  call.rotation.k = {};
  const ropecheck_fused fused{sizeof fused, &call.rotation, call.q_weight.data()};
  ASSERT_EQ(run(&fused), ROPECHECK_OK);
  EXPECT_THAT(call.q, testing::ElementsAre(3, -4, 3, 4, -3, 4));
}

TEST_P(FusedApi, KAloneNeedsNoWeightForQ) {
  SmallFusedCall call;
  call.rotation.q = {};
  call.fused.q_weight = nullptr;
  ASSERT_EQ(run(&call.fused), ROPECHECK_OK);
  EXPECT_THAT(call.caches, testing::ElementsAre(-5, 6, 5, -6, 0, 0, 15, 16, 11, 12, 0, 0));
}

TEST_P(FusedApi, RefusesInvalidArgumentsAndWritesNothing) {
  using Change = void (*)(SmallFusedCall&);
  const std::vector<std::pair<const char*, Change>> refusals{
      {"sizeof(ropecheck_fused)", [](auto& c) { c.fused.struct_size -= 8; }},
      {"sizeof(ropecheck_rotation)", [](auto& c) { c.rotation.struct_size = 0; }},
      {"rotation is NULL", [](auto& c) { c.fused.rotation = nullptr; }},
      {"dtype", [](auto& c) { c.rotation.dtype = ROPECHECK_F64; }},
      {"rotary_dim", [](auto& c) { c.rotation.rotary_dim = 4; }},
      {"weight_bias", [](auto& c) { c.fused.weight_bias = 0.5; }},
      {"eps", [](auto& c) { c.fused.eps = -1e-6; }},
      {"eps", [](auto& c) { c.fused.eps = 1e39; }},
      {"eps", [](auto& c) { c.fused.eps = std::nan(""); }},
      {"q_weight", [](auto& c) { c.fused.q_weight = nullptr; }},
      {"k_weight", [](auto& c) { c.fused.k_weight = nullptr; }},
      {"v or slots", [](auto& c) { c.fused.v = nullptr; }},
      {"v or slots", [](auto& c) { c.fused.slots = nullptr; }},
      {"cache is NULL", [](auto& c) { c.fused.k_cache.data = nullptr; }},
      {"cache is NULL", [](auto& c) { c.fused.v_cache.data = nullptr; }},
      {"block_size", [](auto& c) { c.fused.block_size = 0; }},
      {"blocks", [](auto& c) { c.fused.blocks = -1; }},
      {"blocks", [](auto& c) { c.fused.block_size = INT64_MAX; }}};
  for (const auto& [reason, change] : refusals) {
    SmallFusedCall call;
    change(call);
    ropecheck_message message{};
    EXPECT_EQ(run(&call.fused, &message), ROPECHECK_ERROR) << reason;
    EXPECT_THAT(message.text, testing::HasSubstr(reason));
    EXPECT_EQ(call.q, SmallFusedCall().q) << reason;
    EXPECT_THAT(call.caches, testing::Each(0)) << reason;
  }
  EXPECT_EQ(run(nullptr), ROPECHECK_ERROR);
}

TEST(FusedCudaEmulation, AlignmentDecidesHowPacketsMoveAndNotWhoSumsThem) {
  alignas(16) static std::array<char, 32> memory;
  const auto grid_with = [](const std::function<void(ropecheck_fused&)>& change) {
    void* data = memory.data();
    const ropecheck_heads heads{4, data, data, {1024, 512, 128, 1}, {1024, 512, 128, 1}};
    const ropecheck_paged_cache cache{data, {8192, 512, 128, 1}};
    SmallFusedCall call;
    call.rotation.dtype = ROPECHECK_BF16;
    call.rotation.head_dim = call.rotation.rotary_dim = 128;
    call.rotation.q = call.rotation.k = heads;
    ropecheck_fused fused{.rotation = &call.rotation,
                          .q_weight = data,
                          .k_weight = data,
                          .v = data,
                          .v_strides = {1024, 512, 128, 1},
                          .k_cache = cache,
                          .v_cache = cache,
                          .block_size = 16};
    change(fused);
    const kernels::FusedGrid grid = kernels::grid_for(fused, true);
    EXPECT_EQ(grid.width, 8);
    EXPECT_EQ(grid.launch.team_size, 8);
    return grid.launch;
  };
  EXPECT_TRUE(grid_with([](auto&) {}).is_dense);
  EXPECT_FALSE(grid_with([](auto& f) { f.q_weight = &memory[2]; }).is_dense);
  EXPECT_FALSE(grid_with([](auto& f) { f.k_weight = &memory[2]; }).is_dense);
  EXPECT_FALSE(grid_with([](auto& f) { f.v_offset = 4; }).is_dense);
  EXPECT_FALSE(grid_with([](auto& f) { f.k_cache.strides[0] += 1; }).is_dense);
  EXPECT_FALSE(grid_with([](auto& f) { f.v_cache.strides[3] = 16; }).is_dense);
}

}  // namespace
}  // namespace ropecheck
