// The tensors of a call. What a pattern and a seed produce is part of the case format: it uses no
// library function whose result could change.
#pragma once

#include "harness/cases/case.hpp"

namespace ropecheck {

/// q and k together, q's heads first.
Tensor make_input(const Spec& spec, const Call& call);

/// V, with k's heads: ordinary numbers among zeros of both signs, subnormals, Inf and NaN.
Tensor make_values(const Spec& spec, const Call& call);

/// As V, with q's heads.
Tensor make_gate(const Spec& spec, const Call& call);

/// V for attention. A key has a 1 in one channel, so that the result there is its weight in the
/// softmax. Of a long row only some keys have one, as many in a channel would average out.
Tensor make_marks(const Spec& spec, const Call& call);

/// Makes `x` the call's given values.
void give_values(Call& call, const Tensor& x);

/// Slices the given values, if there are any, of a call whose shape is about to change.
std::vector<double> values_after(const Spec& spec, const Call& call, Dimension dimension,
                                 std::span<const Index> kept);

/// A well-mixed function of both words: SplitMix64's step and finaliser.
[[gnu::always_inline]] inline std::uint64_t mix(std::uint64_t key, std::uint64_t word) {
  std::uint64_t z = key + (word + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9U;
  z = (z ^ z >> 27U) * 0x94D049BB133111EBU;
  return z ^ z >> 31U;
}

}  // namespace ropecheck
