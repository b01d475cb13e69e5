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
  bool interleaved = false;
  bool inverse = false;
  const PhaseSteps* steps = nullptr;  ///< One per plane; later channels are copied.
  const Index* positions = nullptr;   ///< [batch, tokens]
  std::array<Index, 2> position_strides{};
  std::array<Operand, 2> operands;  ///< q and k; either may have no heads.
};

/// Uses the best instruction set of this machine, and up to `threads` threads on large inputs.
void rotate(const Rotation& rotation, int threads);

}  // namespace ropecheck::cpu
