#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/arrangements/table.hpp"
#include "reference/names.hpp"
#include "reference/schedule.hpp"

namespace ropecheck {

/// Which end of a head is rotated.
NAMED_ENUM(Window, front, tail);

/// `reversed` turns by minus the angle.
NAMED_ENUM(Sign, forward, reversed);

/// Positions lie in [-kPositionLimit, kPositionLimit].
constexpr std::int64_t kPositionLimit = std::int64_t{1} << 31;
constexpr int kHeadDimLimit = 16384;
constexpr int kAxisLimit = 4;
/// Keeps every frequency in the normal range of f32, which the bounds assume.
constexpr double kBaseLimit = 1e18;
/// The range of all that divides a frequency.
constexpr double kLeastFactor = 0x1p-10;
constexpr double kMostFactor = 0x1p20;
constexpr double kLeastGain = 0x1p-6;
constexpr double kMostGain = 0x1p6;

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
  std::vector<int> widths;   ///< Channels for each of split axes.
  std::vector<int> axis_of;  ///< For each plane, under mapped axes.

  int planes() const { return rotary_dim / 2; }
  int axis_count() const { return rule_of(axes).count(*this); }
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

/// The axis that each plane of a valid spec follows.
std::vector<int> axis_map(const Spec& spec);

/// Gives the spec these axes, with the list under which its planes follow `map` as nearly as one
/// can say. The result may be invalid.
void share_planes(Spec& spec, Axes axes, std::span<const int> map, int axis_count);

/// For the rules of a spec. Each throws InputError, naming `key`.
void require_within(std::string_view key, double value, double least, double most);
void require_one_per_plane(std::string_view key, const std::vector<double>& values,
                           const Spec& spec);
/// A gain of 0 is one that was not given.
void require_gain(std::string_view key, double gain);

}  // namespace ropecheck
