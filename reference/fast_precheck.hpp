// The judge's vectorised first look at the heads of a token, for data of 32 bits or fewer.
#pragma once

#include <span>
#include <vector>

#include "reference/bounds.hpp"

namespace ropecheck {

class FastPrecheck {
 public:
  explicit FastPrecheck(const Bounds& bounds);

  /// Whether it can take the tensors of these bounds.
  static bool applies_to(const Bounds& bounds);

  /// For the token whose heads come next: a rotor for each plane.
  void set_rotors(std::span<const Rotor<double>> rotors);
  /// Whether it can work those out faster by itself.
  bool makes_its_own_rotors() const;
  /// `positions` are [axes, tokens].
  void make_rotors(std::span<const Index> positions, Index tokens, Index token);

  /// The first of these heads, or else `end`, in which some rotated element may not be finite, or
  /// may have error > ratio * bound.
  Index first_doubted(const Tensor& x, const Tensor& y, Index begin, Index end, double ratio);

  /// A rotor's fields, for as many planes as the widest vector of floats has lanes.
  struct alignas(64) Block {
    static constexpr int kPlanes = 16;
    std::array<double, kPlanes> cos, sin, own, cross, sag, swing;
  };

 private:
  const Bounds& bounds_;
  std::vector<Block> blocks_;
  std::vector<float> scratch_;  ///< The planes of one head of x and of y, in whole blocks.
};

}  // namespace ropecheck
