// Times ropecheck_cpu_fused in turns with two things that do less, and prints Markdown: a memcpy of
// the bytes that it writes, and ropecheck_cpu_rotate followed by the cache's copies, with no norm.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "impl/ropecheck_kernels.h"

namespace {

using Index = std::int64_t;
using Bytes = std::vector<unsigned char>;

constexpr Index kHeadDim = 128;
constexpr Index kQueryHeads = 32;
constexpr Index kKeyHeads = 8;
constexpr Index kBlockSize = 16;
constexpr int kRounds = 15;

/// Dense tensors, and NHD caches with shuffled slots. The rotation points into it.
class Workload {
 public:
  Workload(std::uint32_t dtype, std::uint32_t pairing, Index tokens)
      : head_bytes_(kHeadDim * (dtype == ROPECHECK_F32 ? 4 : 2)), positions_(tokens) {
    std::array<double, kHeadDim / 2> frequencies{};
    for (std::size_t i = 0; i < frequencies.size(); ++i)
      frequencies[i] = std::pow(1e4, -2.0 * static_cast<double>(i) / kHeadDim);
    ropecheck_make_planes(kHeadDim / 2, frequencies.data(), nullptr, nullptr, planes_.data());
    std::iota(positions_.begin(), positions_.end(), 0);
    slots_ = positions_;
    std::ranges::shuffle(slots_, std::mt19937(1));
    weight_ = heads(1);
    q_ = q_out_ = heads(tokens * kQueryHeads);
    k_ = k_out_ = v_ = k_cache_ = v_cache_ = heads(tokens * kKeyHeads);
    const auto side = [](Index count, const Bytes& input, Bytes& output) {
      return ropecheck_heads{count,
                             input.data(),
                             output.data(),
                             {0, count * kHeadDim, kHeadDim, 1},
                             {0, count * kHeadDim, kHeadDim, 1}};
    };
    rotation_ = {.struct_size = sizeof rotation_,
                 .dtype = dtype,
                 .pairing = pairing,
                 .batch = 1,
                 .tokens = tokens,
                 .head_dim = kHeadDim,
                 .rotary_dim = kHeadDim,
                 .planes = planes_.data(),
                 .positions = positions_.data(),
                 .position_strides = {0, 0, 1},
                 .q = side(kQueryHeads, q_, q_out_),
                 .k = side(kKeyHeads, k_, k_out_)};
  }

  int fused() {
    constexpr Index kToken = kKeyHeads * kHeadDim;
    const ropecheck_fused call{
        .struct_size = sizeof call,
        .rotation = &rotation_,
        .q_weight = weight_.data(),
        .k_weight = weight_.data(),
        .eps = 1e-6,
        .v = v_.data(),
        .v_strides = {0, kToken, kHeadDim, 1},
        .k_cache = {k_cache_.data(), {kBlockSize * kToken, kToken, kHeadDim, 1}},
        .v_cache = {v_cache_.data(), {kBlockSize * kToken, kToken, kHeadDim, 1}},
        .blocks = rotation_.tokens / kBlockSize,
        .block_size = kBlockSize,
        .slots = slots_.data(),
        .slot_strides = {0, 1}};
    return ropecheck_cpu_fused(&call, 1, nullptr);
  }

  int copy() {
    std::memcpy(q_out_.data(), q_.data(), q_.size());
    std::memcpy(k_out_.data(), k_.data(), k_.size());
    return fill_caches();
  }

  int rotate_and_copy() { return ropecheck_cpu_rotate(&rotation_, 1, nullptr) | fill_caches(); }

 private:
  /// This byte, repeated, is an ordinary number in each type.
  Bytes heads(Index count) const { return Bytes(count * head_bytes_, 0x3C); }

  int fill_caches() {
    const Index size = kKeyHeads * head_bytes_;
    for (Index token = 0; token < rotation_.tokens; ++token) {
      std::memcpy(&k_cache_[slots_[token] * size], &k_out_[token * size], size);
      std::memcpy(&v_cache_[slots_[token] * size], &v_[token * size], size);
    }
    return ROPECHECK_OK;
  }

  Index head_bytes_;
  std::vector<Index> positions_, slots_;
  std::array<ropecheck_plane, kHeadDim / 2> planes_{};
  Bytes weight_, q_, q_out_, k_, k_out_, v_, k_cache_, v_cache_;
  ropecheck_rotation rotation_{};
};

double microseconds_each(Workload& workload, int (Workload::*route)(), Index repeats) {
  const auto start = std::chrono::steady_clock::now();
  for (Index i = 0; i < repeats; ++i) {
    if ((workload.*route)() != ROPECHECK_OK) return NAN;
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(repeats);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void print_row(Index tokens, const char* type, std::uint32_t dtype, std::uint32_t pairing) {
  Workload workload(dtype, pairing, tokens);
  const Index repeats = 8192 / tokens;
  std::vector<double> times, to_copy, to_rotation;
  for (int round = 0; round < kRounds; ++round) {
    const double time = times.emplace_back(microseconds_each(workload, &Workload::fused, repeats));
    to_copy.push_back(time / microseconds_each(workload, &Workload::copy, repeats));
    to_rotation.push_back(time / microseconds_each(workload, &Workload::rotate_and_copy, repeats));
  }
  std::printf("| %d | %s | %s | %.0f µs | %.2f | %.2f |\n", static_cast<int>(tokens), type,
              pairing == ROPECHECK_HALF ? "half" : "interleaved", median(times), median(to_copy),
              median(to_rotation));
}

}  // namespace

int main() {
  std::puts("| tokens | dtype | pairing | fused | ÷ memcpy | ÷ rotation and copies |");
  std::puts("|---|---|---|---|---|---|");
  for (const Index tokens : {2048, 32}) {
    for (const std::uint32_t pairing : {ROPECHECK_HALF, ROPECHECK_INTERLEAVED}) {
      print_row(tokens, "f32", ROPECHECK_F32, pairing);
      print_row(tokens, "f16", ROPECHECK_F16, pairing);
      print_row(tokens, "bf16", ROPECHECK_BF16, pairing);
    }
  }
}
