// cos and sin of every plane at nearby positions, for one complex product each: the turn at a
// multiple of kStride, times the turn of what is left. Both factors are rounded from long double,
// so in double the product stays within half of kOracleError.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "reference/cloned.hpp"
#include "reference/fast_turn.hpp"

namespace ropecheck {

/// Loops over a fixed number of planes vectorise without a remainder.
constexpr int kLanes = 16;
template <class Real>
using Lanes = std::array<Real, kLanes>;

constexpr int blocks_for(int planes) { return (planes + kLanes - 1) / kLanes; }

/// Of `term(block, lane)`, over a head.
template <class Real>
[[gnu::always_inline]] inline Real sum_over(std::size_t blocks, const auto& term) {
  Lanes<Real> sums;
  for (int i = 0; i < kLanes; ++i) sums[i] = term(0, i);
  for (std::size_t block = 1; block < blocks; ++block) {
    for (int i = 0; i < kLanes; ++i) sums[i] += term(block, i);
  }
  // By halves, which vectorises.
#pragma GCC unroll 4
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  return sums[0];
}

/// Blocks start on a cache line, or every load of a wide vector would straddle two.
template <class Real>
struct alignas(64) TurnBlock {
  Lanes<Real> cos;
  Lanes<Real> sin;
};

/// Without the gain. Lanes past the last plane stand still.
template <class Real>
class TurnBlocks {
 public:
  explicit TurnBlocks(const NormalForm& form)
      : form_(&form),
        blocks_(blocks_for(form.spec.planes())),
        rests_(kIsFast ? kStride * blocks_ : 0),
        starts_(blocks_),
        turns_(blocks_) {
    for (int rest = 0; rest < kStride && kIsFast; ++rest) fill(&rests_[rest * blocks_], rest);
  }

  /// Valid until the next call.
  [[gnu::always_inline]] std::span<const TurnBlock<Real>> at(Index position) {
    const Index rest = move_to(position);
    if (!kIsFast) return starts_;
    for (int block = 0; block < blocks_; ++block)
      multiply(starts_[block], rests_[rest * blocks_ + block], turns_[block]);
    return turns_;
  }

  /// The sum of the cosines at a position, over all lanes.
  [[gnu::always_inline]] Real sum_of_cosines(Index position) requires std::is_same_v<Real, double> {
    const TurnBlock<Real>* rests = &rests_[move_to(position) * blocks_];
    return sum_over<Real>(blocks_, [&](std::size_t block, int i) {
      return starts_[block].cos[i] * rests[block].cos[i] -
             starts_[block].sin[i] * rests[block].sin[i];
    });
  }

 private:
  /// A product in long double would use up the oracle's allowance.
  static constexpr bool kIsFast = std::is_same_v<Real, double>;
  static constexpr int kStride = 64;

  /// Returns what is left of the position.
  [[gnu::always_inline]] Index move_to(Index position) {
    const Index rest = kIsFast ? position & (kStride - 1) : 0;
    if (position - rest != start_) fill(starts_.data(), start_ = position - rest);
    return rest;
  }

  [[gnu::always_inline]] static void multiply(const TurnBlock<Real>& a, const TurnBlock<Real>& b,
                                              TurnBlock<Real>& product) {
    ROPECHECK_INDEPENDENT
    for (int i = 0; i < kLanes; ++i) {
      product.cos[i] = a.cos[i] * b.cos[i] - a.sin[i] * b.sin[i];
      product.sin[i] = a.cos[i] * b.sin[i] + a.sin[i] * b.cos[i];
    }
  }

  void fill(TurnBlock<Real>* blocks, Index position) const {
    for (int i = 0; i < blocks_ * kLanes; ++i) {
      const auto turn = fast_turn<long double>(
          i < form_->spec.planes() ? phase_at(form_->planes[i], position) : 0);
      blocks[i / kLanes].cos[i % kLanes] = static_cast<Real>(turn.cos);
      blocks[i / kLanes].sin[i % kLanes] = static_cast<Real>(turn.sin);
    }
  }

  const NormalForm* form_;
  int blocks_;
  std::vector<TurnBlock<Real>> rests_;
  std::vector<TurnBlock<Real>> starts_;
  std::vector<TurnBlock<Real>> turns_;
  Index start_ = std::numeric_limits<Index>::min();
};

}  // namespace ropecheck
