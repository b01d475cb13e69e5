// Times native kernels in a loop of their own, so that rotation.py charges them no Python.
#include <ggml-cpu.h>
#include <hwy/targets.h>

#include <bit>
#include <chrono>
#include <cstring>
#include <vector>

#include "impl/cpu/rope.hpp"
#include "impl/cpu/threads.hpp"
#include "impl/ropecheck_kernels.h"

namespace {

template <class Work>
double seconds_each(int repeats, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

}  // namespace

/// Dense [batch, tokens, heads, 128], at base 10000.
struct Job {
  void* x;
  void* y;
  const std::int64_t* positions;
  const double* frequencies;
  const void* cos;  ///< Of the data's type, with a row for each token.
  const void* sin;
  const std::int64_t* rows;
  std::int64_t batch, tokens, heads, dtype, pairing, threads, bytes;
};

/// A norm, a rotation and a write to NHD caches. `q` has the sizes.
struct FusedJob {
  const Job* q;
  const Job* k;
  const void* weight;
  void* v;
  void* k_cache;
  void* v_cache;
  const std::int64_t* slots;
};

namespace {

ropecheck_heads heads_of(const Job& job) {
  const std::int64_t token = job.heads * 128;
  return {job.heads,
          job.x,
          job.y,
          {job.tokens * token, token, 128, 1},
          {job.tokens * token, token, 128, 1}};
}

/// Fills the planes, which it refers to.
ropecheck_rotation rotation_of(const Job& job, std::array<ropecheck_plane, 64>& planes) {
  ropecheck_make_planes(64, job.frequencies, nullptr, nullptr, planes.data());
  return {.struct_size = sizeof(ropecheck_rotation),
          .dtype = static_cast<std::uint32_t>(job.dtype),
          .pairing = static_cast<std::uint32_t>(job.pairing),
          .batch = job.batch,
          .tokens = job.tokens,
          .head_dim = 128,
          .rotary_dim = 128,
          .planes = planes.data(),
          .positions = job.positions,
          .position_strides = {0, job.tokens, 1},
          .q = heads_of(job)};
}

}  // namespace

#pragma GCC visibility push(default)

/// It uses threads as `cpu` does.
extern "C" double time_memcpy(const Job* job, int repeats) {
  using namespace ropecheck::cpu;
  Rotation rotation{.batch = job->batch, .tokens = job->tokens, .head_dim = 128};
  rotation.operands[0].heads = job->heads;
  const Index bytes = job->bytes / (job->batch * job->tokens);
  const TokenWork copy = [&](Index begin, Index end) {
    std::memcpy(static_cast<char*>(job->y) + begin * bytes,
                static_cast<char*>(job->x) + begin * bytes, (end - begin) * bytes);
  };
  return seconds_each(repeats,
                      [&] { share_tokens(rotation, static_cast<int>(job->threads), copy); });
}

/// Holds our kernels to AVX2, or lets them use the best that there is.
extern "C" void hold_to_avx2(bool holds) { hwy::DisableTargets(holds ? HWY_AVX2 - 1 : 0); }

extern "C" double time_cpu(const Job* job, int repeats) {
  std::array<ropecheck_plane, 64> planes{};
  const ropecheck_rotation rotation = rotation_of(*job, planes);
  return seconds_each(
      repeats, [&] { ropecheck_cpu_rotate(&rotation, static_cast<int>(job->threads), nullptr); });
}

/// As the target `cpu:table` calls it.
extern "C" double time_table(const Job* job, int repeats) {
  using namespace ropecheck::cpu;
  const auto element = static_cast<Element>(std::countr_zero(static_cast<unsigned>(job->dtype)));
  const auto strides = std::to_array(heads_of(*job).input_strides);
  const Rotation rotation{.element = element,
                          .output_element = element,
                          .batch = job->batch,
                          .tokens = job->tokens,
                          .head_dim = 128,
                          .planes = 64,
                          .pairing = static_cast<std::uint32_t>(job->pairing),
                          .table = {element, job->cos, job->sin},
                          .positions = job->rows,
                          .position_strides = {0, job->tokens, 1},
                          .operands = {{{{job->x, strides}, {job->y, strides}, job->heads}}}};
  return seconds_each(repeats, [&] { rotate(rotation, static_cast<int>(job->threads)); });
}

extern "C" double time_fused(const FusedJob* job, int repeats) {
  constexpr std::int64_t kBlock = 16;
  std::array<ropecheck_plane, 64> planes{};
  ropecheck_rotation rotation = rotation_of(*job->q, planes);
  rotation.k = heads_of(*job->k);
  const std::int64_t token = job->k->heads * 128;
  const ropecheck_fused call{.struct_size = sizeof call,
                             .rotation = &rotation,
                             .q_weight = job->weight,
                             .k_weight = job->weight,
                             .eps = 1e-6,
                             .v = job->v,
                             .v_strides = {0, token, 128, 1},
                             .k_cache = {job->k_cache, {kBlock * token, token, 128, 1}},
                             .v_cache = {job->v_cache, {kBlock * token, token, 128, 1}},
                             .blocks = rotation.tokens / kBlock,
                             .block_size = kBlock,
                             .slots = job->slots,
                             .slot_strides = {0, 1}};
  return seconds_each(
      repeats, [&] { ropecheck_cpu_fused(&call, static_cast<int>(job->q->threads), nullptr); });
}

/// Plain copies of all the bytes that the fused kernel writes, on one thread.
extern "C" double time_fused_copy(const FusedJob* job, int repeats) {
  return seconds_each(repeats, [&] {
    for (const Job* side : {job->q, job->k}) std::memcpy(side->y, side->x, side->bytes);
    std::memcpy(job->k_cache, job->k->x, job->k->bytes);
    std::memcpy(job->v_cache, job->v, job->k->bytes);
    asm volatile("" ::: "memory");
  });
}

/// Its graph, plan and threads are made beforehand, as llama.cpp has them.
extern "C" double time_ggml(const Job* job, int repeats) {
  ggml_context* context = ggml_init({std::size_t{1} << 20U, nullptr, true});
  std::vector<std::int32_t> ids(job->positions, job->positions + job->batch * job->tokens);
  ggml_tensor* x =
      ggml_new_tensor_3d(context, job->dtype == ROPECHECK_F32 ? GGML_TYPE_F32 : GGML_TYPE_F16, 128,
                         job->heads, std::ssize(ids));
  ggml_tensor* positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, std::ssize(ids));
  const int mode = job->pairing == ROPECHECK_HALF ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
  ggml_tensor* y =
      ggml_rope_ext(context, x, positions, nullptr, 128, mode, 0, 10000, 1, 0, 1, 0, 0);
  x->data = job->x;
  y->data = job->y;
  positions->data = ids.data();
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, y);
  ggml_threadpool_params parameters =
      ggml_threadpool_params_default(static_cast<int>(job->threads));
  ggml_threadpool* pool = ggml_threadpool_new(&parameters);
  ggml_cplan plan = ggml_graph_plan(graph, static_cast<int>(job->threads), pool);
  std::vector<std::uint8_t> work(plan.work_size);
  plan.work_data = work.data();
  const double seconds = seconds_each(repeats, [&] { ggml_graph_compute(graph, &plan); });
  ggml_threadpool_free(pool);
  ggml_free(context);
  return seconds;
}

#pragma GCC visibility pop
