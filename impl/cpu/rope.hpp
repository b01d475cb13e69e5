// RoPE for CPUs, vectorised with Highway. Angles come from integer phases, so the error does not
// grow with the position.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "impl/ropecheck_kernels.h"

namespace ropecheck::cpu {

using Index = std::int64_t;

/// The 8-bit types serve only as outputs.
enum class Element { f64, f32, f16, bf16, e4m3, e5m2 };

constexpr Index size_of(Element element) {
  constexpr std::array<Index, 6> kBytes{8, 4, 2, 2, 1, 1};
  return kBytes[static_cast<std::size_t>(element)];
}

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

/// cos and sin, the gain included, as dense [positions, planes].
struct Table {
  Element element = Element::f32;
  const void* cos = nullptr;
  const void* sin = nullptr;
};

struct Rotation {
  Element element = Element::f32;
  /// Every channel of an output of another type than `element` is multiplied by the scale.
  Element output_element = Element::f32;
  double output_scale = 1;
  Index batch = 0;
  Index tokens = 0;
  Index head_dim = 0;
  Index planes = 0;
  Index first_channel = 0;  ///< Of those that are rotated; the others are copied.
  std::uint32_t pairing = ROPECHECK_HALF;
  bool reversed = false;                   ///< Turns by minus the angle.
  bool inverse = false;                    ///< Applies the transpose.
  const ropecheck_plane* steps = nullptr;  ///< One per plane; or else, for a single axis, a table.
  Table table;
  double gain = 1;
  /// Empty, or for each plane what a position past `center` adds to the logarithm of q's gain. k
  /// gets the reciprocal.
  std::span<const long double> decays;
  Index center = 0;
  const Index* positions = nullptr;  ///< [axes, batch, tokens]
  std::array<Index, 3> position_strides{};
  /// If not empty, the one row is packed: these are where each sequence begins, and `positions`
  /// has only the first position of each.
  std::span<const Index> sequence_starts;
  std::array<Operand, 2> operands;  ///< q and k; either may have no heads.
};

constexpr Index kCacheLine = 64;

/// An output of this size is written past the cache, where its alignment allows.
constexpr Index kStreamedBytes = Index{12} << 20;

/// Uses the best instruction set of this machine, and up to `threads` threads on large inputs.
void rotate(const Rotation& rotation, int threads);

}  // namespace ropecheck::cpu
