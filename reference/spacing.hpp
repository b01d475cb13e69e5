// Real coordinates are kept as whole positions, each times the spacing of its axis. All that holds
// of positions then holds of coordinates, exactly.
#pragma once

#include <span>
#include <vector>

#include "reference/fields.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// Positions that have a spacing lie within this of 0, where a double holds them.
constexpr Index kSpacedPositionLimit = Index{1} << 52;

/// Coordinates with a finer step than this were rounded to it.
constexpr double kFinestExactStep = 0x1p-20;

struct AxisSpacing {
  double step = 1;  ///< The coordinate of position 1.
  /// Where the kernel works its coordinates out, the largest number that it meets on the way.
  double extent = 0;

  auto operator<=>(const AxisSpacing&) const = default;  // NOLINT(modernize-use-nullptr)
};
JSON_FIELDS(AxisSpacing, ALWAYS(step), IF_SET(extent));

/// For each axis. Empty: the positions are the coordinates.
using Spacing = std::vector<AxisSpacing>;

inline AxisSpacing spacing_on(const Spacing& spacing, int axis) {
  return spacing.empty() ? AxisSpacing{} : spacing.at(axis);
}

struct SpacedPositions {
  std::vector<Index> positions;
  double step = 1;
};

/// With the largest power of two as a step that loses nothing, or else the least that holds the
/// largest coordinate. Throws InputError for one that is not within 2^31 of 0.
SpacedPositions as_positions(std::span<const double> coordinates);

}  // namespace ropecheck
