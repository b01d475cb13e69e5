// RoPE for CPUs, vectorised with Highway. Angles come from integer phases, so the error does not
// grow with the position.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace ropecheck::cpu {

using Index = std::int64_t;

enum class Element { f64, f32, f16, bf16 };

/// As the plug-in header defines them.
enum class Pairing { half, interleaved, interleaved_to_half, half_per_axis };

/// Each plane's frequency as a 128-bit fraction of a turn per position, in two words.
struct PhaseSteps {
  std::vector<std::uint64_t> high;
  std::vector<std::uint64_t> low;
};

/// From radians per position, each the unevaluated sum of two doubles.
PhaseSteps phase_steps(std::span<const double> frequencies, std::span<const double> remainders);

/// [batch, tokens, heads, head_dim]; strides count elements.
struct View {
  void* data = nullptr;
  std::array<Index, 4> strides{};
};

/// `output` may be `input`, but must not overlap it otherwise.
struct Operand {
  View input;
  View output;
  Index heads = 0;
};

struct Rotation {
  Element element = Element::f32;
  Index batch = 0;
  Index tokens = 0;
  Index head_dim = 0;
  Index first_channel = 0;  ///< Of those that are rotated; the others are copied.
  Pairing pairing = Pairing::half;
  bool reversed = false;              ///< Turns by minus the angle.
  bool inverse = false;               ///< Applies the transpose.
  const PhaseSteps* steps = nullptr;  ///< One per plane.
  double gain = 1;
  /// Empty, or for each plane what a position past `center` adds to the logarithm of q's gain. k
  /// gets the reciprocal.
  std::span<const long double> decays;
  Index center = 0;
  std::span<const int> axes;         ///< Empty, or for each plane the axis of its position.
  const Index* positions = nullptr;  ///< [axes, batch, tokens]
  std::array<Index, 3> position_strides{};
  /// If not empty, the one row is packed: these are where each sequence begins, and `positions`
  /// has only the first position of each.
  std::span<const Index> sequence_starts;
  std::array<Operand, 2> operands;  ///< q and k; either may have no heads.
};

/// Uses the best instruction set of this machine, and up to `threads` threads on large inputs.
void rotate(const Rotation& rotation, int threads);

}  // namespace ropecheck::cpu
