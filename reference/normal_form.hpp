// What every spec lowers to. The oracle, the bounds and the properties see only this.
#pragma once

#include <memory>
#include <vector>

#include "reference/spacing.hpp"
#include "reference/spec.hpp"
#include "reference/tensor.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

/// A fraction of a full turn in units of 2^-128, so that wrapping arithmetic reduces an angle.
using Phase = __uint128_t;

/// xPos gives keys the reciprocal of the queries' gain.
enum class Side { query, key };

struct Plane {
  int first = 0;  ///< The channel that holds x0.
  int second = 0;

  int axis = 0;              ///< Which of a token's positions it turns by.
  double frequency = 0;      ///< Signed radians per position, correctly rounded.
  double frequency_low = 0;  ///< What that rounding left over.
  Phase phase_step = 0;      ///< The frequency in turns per position.
  long double decay = 0;     ///< What one step from the center adds to the logarithm of the gain.
};

struct NormalForm {
  Spec spec;
  Index length = 0;  ///< Settled.
  std::vector<Plane> planes;
  long double gain = 1;  ///< At the center.
  Index center = 0;
  /// Each plane's channels follow those of the one before, so that a vector can load several.
  bool has_adjacent_planes = false;
  /// The planes' frequencies are for one position, and so have the step of their axis in them.
  Spacing spacing;

  bool decays() const { return planes.front().decay != 0; }
  /// Signed, and 0 if no gain depends on it.
  Index steps_from_center(Index position, Side side) const {
    if (!decays()) return 0;
    return side == Side::query ? position - center : center - position;
  }
  double coordinate(int axis, Index position) const {
    return static_cast<double>(position) * spacing_on(spacing, axis).step;
  }

  long double gain_at(int plane, Index position, Side side) const;
};

/// For a call of this length. Throws InputError for an invalid spec. Recent results are reused, as
/// lowering takes a millisecond or so.
std::shared_ptr<const NormalForm> lower(const Spec& spec, Index length = 0);

/// Of a form that has no spacing yet, and whose gain does not depend on the position.
NormalForm with_spacing(NormalForm form, const Spacing& spacing);

void set_frequency(Plane& plane, double frequency);

/// The channels of a plane under a pairing, counted from the first rotated one.
Pair<int> channels_of(Pairing pairing, int planes, int plane);
Pairing output_pairing(Pairing pairing);
inline Pairing input_pairing(Pairing pairing) {
  return pairing == Pairing::interleaved_to_half ? Pairing::interleaved : pairing;
}

/// Everything here keeps a plane in the channels of the spec's pairing, so that rotations chain. A
/// kernel may read or write it under another, and these move between the two.
Tensor with_pairing(const Spec& spec, Tensor tensor, Pairing from, Pairing to);
inline Tensor to_output_order(const Spec& spec, Tensor y) {
  return with_pairing(spec, std::move(y), spec.pairing, output_pairing(spec.pairing));
}
inline Tensor from_output_order(const Spec& spec, Tensor y) {
  return with_pairing(spec, std::move(y), output_pairing(spec.pairing), spec.pairing);
}
Index channel_under(const Spec& spec, Index channel, Pairing pairing);

/// Positions are [axes, tokens].
inline Index position_of(std::span<const Index> positions, Index tokens, const Plane& plane,
                         Index token) {
  return positions[plane.axis * tokens + token];
}

}  // namespace ropecheck
