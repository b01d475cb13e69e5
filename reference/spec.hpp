#pragma once

#include <cstdint>
#include <vector>

#include "reference/names.hpp"
#include "reference/schedule.hpp"

namespace ropecheck {

/// Plane i of n, counting from the first rotated channel: `half` pairs (i, i + n) and `interleaved`
/// pairs (2i, 2i + 1). `interleaved_to_half` reads the one and writes the other. `half_per_axis` is
/// `half` within each of the two blocks of an axial spec.
enum class Pairing { half, interleaved, interleaved_to_half, half_per_axis };
constexpr auto names(Pairing) {
  return name_list("half", "interleaved", "interleaved_to_half", "half_per_axis");
}

/// Which end of a head is rotated.
enum class Window { front, tail };
constexpr auto names(Window) { return name_list("front", "tail"); }

/// `reversed` turns by minus the angle.
enum class Sign { forward, reversed };
constexpr auto names(Sign) { return name_list("forward", "reversed"); }

/// Which of a token's positions each plane turns by. `chunked` and `interleaved` are M-RoPE, and
/// share out one ladder of frequencies by `sections`. The axial ones give each of two axes half of
/// the planes: both get the even rungs, or the second gets the odd ones.
enum class Axes { single, chunked, interleaved, axial, axial_alternating };
constexpr auto names(Axes) {
  return name_list("single", "chunked", "interleaved", "axial", "axial_alternating");
}

/// Positions lie in [-kPositionLimit, kPositionLimit].
constexpr std::int64_t kPositionLimit = std::int64_t{1} << 31;
constexpr int kHeadDimLimit = 16384;
constexpr int kAxisLimit = 4;
/// Keeps every frequency in the normal range of f32, which the bounds assume.
constexpr double kBaseLimit = 1e18;

struct Channels {
  int begin = 0;
  int end = 0;
};

/// Which rotation a kernel is asked for. By default, plane i turns by
/// position * base^(-2i / rotary_dim).
struct Spec {
  int head_dim = 2;
  int rotary_dim = 2;
  double base = 10000;
  Pairing pairing = Pairing::half;
  Window window = Window::front;
  Sign sign = Sign::forward;
  Axes axes = Axes::single;
  std::vector<int> sections;  ///< Planes for each axis of M-RoPE.
  /// The model's context, or 0 if there is no model. Dynamic NTK begins beyond it.
  std::int64_t max_position_embeddings = 0;
  Schedule schedule;

  int planes() const { return rotary_dim / 2; }
  bool is_axial() const { return axes >= Axes::axial; }
  int axis_count() const {
    if (axes == Axes::single) return 1;
    return is_axial() ? 2 : static_cast<int>(sections.size());
  }
  Channels rotated() const {
    return window == Window::front ? Channels{0, rotary_dim}
                                   : Channels{head_dim - rotary_dim, head_dim};
  }
  Channels unrotated() const {
    return window == Window::front ? Channels{rotary_dim, head_dim}
                                   : Channels{0, head_dim - rotary_dim};
  }
  auto operator<=>(const Spec&) const = default;  // NOLINT(modernize-use-nullptr): its own "< 0".
};

/// Throws InputError unless the spec describes a rotation within the limits in docs/models.md.
void validate(const Spec& spec);

}  // namespace ropecheck
