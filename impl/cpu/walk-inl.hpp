// Visits the tokens of a call, with the turns of each one computed.
#if defined(ROPECHECK_CPU_WALK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_WALK_INL
#undef ROPECHECK_CPU_WALK_INL
#else
#define ROPECHECK_CPU_WALK_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>

#include "impl/cpu/rope.hpp"
#include "impl/cpu/turns-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {

HWY_INLINE void* head_of(const View& view, Index size, Index row, Index token, Index head) {
  const auto& strides = view.strides;
  return static_cast<std::byte*>(view.data) +
         (row * strides[0] + token * strides[1] + head * strides[2]) * size;
}

/// Tokens count through the whole batch. `prepare` is called whenever the turns have changed.
template <class Real, class Prepare, class Rotate>
HWY_INLINE void walk(const Rotation& rotation, Turns<Real>& turns, Index begin, Index end,
                     Prepare prepare, Rotate rotate_heads) {
  const auto& strides = rotation.position_strides;
  Index row = begin / rotation.tokens;
  Index token = begin % rotation.tokens;
  for (Index index = begin; index < end; ++index) {
    const Index* positions = rotation.positions + row * strides[1] + token * strides[2];
    Index packed = 0;
    if (const auto starts = rotation.sequence_starts; !starts.empty()) {
      const auto sequence = std::ranges::upper_bound(starts, token) - starts.begin() - 1;
      packed = rotation.positions[sequence] + token - starts[sequence];
      positions = &packed;
    }
    for (const Operand& operand : rotation.operands) {
      const bool is_key = &operand != rotation.operands.data();
      if (!is_key || !rotation.decays.empty()) {
        turns.compute(positions, is_key);
        prepare();
      }
      if (operand.heads > 0) rotate_heads(operand, row, token);
    }
    if (++token == rotation.tokens) token = 0, ++row;
  }
}

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
