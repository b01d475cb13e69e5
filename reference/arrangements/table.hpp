// The arrangements of a head: a row here, and a file in this folder, for each.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "reference/rule_table.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

struct Spec;
enum class Pairing;

/// Which two channels of a head make each plane.
struct PairingRule {
  /// Counted from the first rotated channel.
  Pair<int> (*channels)(int planes, int plane);
  /// From each plane's channels to those of the next, or 0 if that varies.
  int channel_step;
  /// The pairing that the `pairing` property compares it with.
  Pairing counterpart;
  /// The pairing of the output, if it is not that of the input.
  std::optional<Pairing> written_as;
  bool needs_equal_blocks = false;
  /// Most models use it, so it gets a good share of the cases.
  bool is_common = false;
};

/// The frequency base^(-index / count), before any scaling.
struct LadderRung {
  int index;
  int count;

  double exponent() const { return static_cast<double>(index) / count; }
};

/// A list in the spec that says how the planes are shared among the axes.
struct AxesList {
  std::string_view name;
  std::vector<int> Spec::*member;
  /// The list under which the planes follow these axes, as nearly as one can say.
  std::vector<int> (*following)(std::span<const int> axis_of, int axis_count);
};

/// Plane i of n has rung i of n.
LadderRung own_rung(const Spec& spec, int plane);

/// Which of a token's positions each plane turns by.
struct AxesRule {
  /// Positions for each token.
  int (*count)(const Spec&);
  int (*axis_of)(const Spec&, int plane);
  std::optional<AxesList> list = std::nullopt;
  LadderRung (*rung_of)(const Spec&, int plane) = own_rung;
  /// Throws InputError for a spec that cannot be arranged so.
  void (*validate)(const Spec&) = [](const Spec&) {};
  /// Each axis has a block of adjacent planes, and all blocks are of one size.
  bool has_equal_blocks = false;
  bool takes_schedules = true;
  /// Most models use it, so it gets a good share of the cases.
  bool is_common = false;

  bool has_sections() const { return list && list->name == "sections"; }
};

// Row i is bit i of the C header's set, so a new row goes last.

#define ROPECHECK_PAIRINGS(ROW)                   \
  ROW(half, "half")                               \
  ROW(interleaved, "interleaved")                 \
  ROW(interleaved_to_half, "interleaved_to_half") \
  ROW(half_per_axis, "half_per_axis")
ROPECHECK_RULE_TABLE(Pairing, PairingRule, pairing_rules, ROPECHECK_PAIRINGS)

#define ROPECHECK_AXES(ROW)                   \
  ROW(single, "single")                       \
  ROW(chunked, "chunked")                     \
  ROW(interleaved, "interleaved")             \
  ROW(axial, "axial")                         \
  ROW(axial_alternating, "axial_alternating") \
  ROW(split, "split")                         \
  ROW(mapped, "mapped")
ROPECHECK_RULE_TABLE(Axes, AxesRule, axes_rules, ROPECHECK_AXES)

}  // namespace ropecheck
