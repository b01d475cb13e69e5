// One account of an observation: the rotation that the kernel is supposed to have done. It starts
// as what was asked for, and a hypothesis changes it.
#pragma once

#include <complex>
#include <functional>

#include "engine/diagnosis/observation.hpp"

namespace ropecheck {

/// One plane of one head, with the rotors of all the planes of its token.
struct PlaneSample {
  std::span<const Rotor<long double>> rotors;
  Index vector;
  int plane;
  Index place;  ///< Of its position, among those of all tokens and axes.
  Index position;
  double frequency;  ///< Signed, as the plane should turn.
  Pair<long double> x;
  Pair<long double> y;
  /// Where the table gives the second channel other entries than the first.
  const Rotor<long double>* second_rotor = nullptr;

  const Rotor<long double>& rotor() const { return rotors[plane]; }
  /// Whether each element of y is within the bound of what `turning` makes of `input`.
  Pair<bool> fits(const Rotor<long double>& turning, Pair<long double> input) const;
  Pair<bool> fits() const {
    const Pair<bool> both = fits(rotor(), x);
    return {both.first, second_rotor != nullptr ? fits(*second_rotor, x).second : both.second};
  }
  bool is_right() const;
  /// y over its exact value: the angle and the length that are too much.
  std::complex<double> excess() const;
  /// How far from 1 the excess of a right result can be.
  double noise() const;
};

/// For each element of an output, whether an account gives it.
using Marks = std::vector<bool>;

/// One entry of a table that differs by head or by half.
struct TableEntry {
  Index head;
  bool is_second;
  bool is_sin;
};

struct Interpretation {
  Interpretation(const Observation& observation, const Precision& precision);

  /// `holds` decides for the rotated channels.
  Marks marks(const std::function<Pair<bool>(const PlaneSample&)>& holds) const;
  Marks marks() const;
  bool fits() const { return std::ranges::count(marks(), false) == 0; }
  bool rotated_channels_fit() const;
  /// Planes that met a NaN or Inf, or overflowed, are passed over.
  void for_each_plane(const std::function<void(const PlaneSample&)>& visit) const;
  Bounds bounds() const;
  Effect effect() const { return effect_of(steps, spec, x.dtype()); }
  bool keeps(Invariant invariant) const { return !effect().broken.contains(invariant); }
  /// The channels of a plane in the output or, under `effect().reads`, in the input.
  Pair<int> channels(int plane, Pairing pairing) const;
  /// The positions as real numbers.
  std::vector<double> coordinates() const;
  /// Throws InputError for a coordinate that no position gives.
  void move_to(std::span<const double> coordinates);

  /// As if the kernel had been sent this call.
  void follow(const Call& call);
  /// As if all channels were multiplied by this, and by nothing else, on their way to the output.
  void scale_by(double scale);
  /// With the output that a flawless kernel would have given.
  Interpretation corrected() const;

  const Observation& seen;
  Spec spec;
  Index length;
  std::vector<Index> positions;
  Spacing spacing;
  Side side;
  bool rotates;   ///< False for values, which keep their bits.
  bool has_gain;  ///< False for stored keys, which have it already.
  Steps steps;
  Precision precision;
  Delivery delivery;
  /// Applied after lowering, for what no spec can say.
  std::function<void(NormalForm&)> reshape;
  /// If set, the entry that the kernel reads in place of each one.
  std::function<TableEntry(TableEntry)> misread;
  Tensor x;
  Tensor y;

 private:
  Rotor<long double> rotor_for(const Bounds& limits, int plane, Index position, Index head,
                               bool is_second) const;
};

}  // namespace ropecheck
