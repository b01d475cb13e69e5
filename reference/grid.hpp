// The coordinates of an image's or a video's tokens, which run through a grid with the last axis
// fastest. docs/positions.md has the formulas.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "reference/names.hpp"
#include "reference/spacing.hpp"
#include "reference/turn.hpp"

namespace ropecheck {

/// Where cell i of n lies along the height and the width. Any axis before those counts from 0.
NAMED_ENUM(GridCoordinates, none, index, centred, normalised, linspace, stretched, cropped);

/// What a model, or a kernel, does with every grid.
struct GridConvention {
  GridCoordinates grid_coordinates = GridCoordinates::none;
  double grid_scale = 1;    ///< Multiplies every coordinate.
  Index prefix_tokens = 0;  ///< They come before the cells, and are not rotated.
  /// Text follows the cells, on all axes from one past the largest height or width.
  bool grid_text = false;

  bool has_grid() const { return grid_coordinates != GridCoordinates::none; }
  bool has_box() const { return grid_coordinates >= GridCoordinates::stretched; }
  bool operator==(const GridConvention&) const = default;
};
JSON_FIELDS(GridConvention, IF_SET(grid_coordinates, grid_scale, prefix_tokens, grid_text));

struct Grid {
  std::vector<Index> sides;
  /// The box that the height and the width are laid over. Empty: from 0, and as long as the sides.
  std::vector<Index> start;
  std::vector<Index> stop;
  Index text_tokens = 0;

  /// The height and the width, or the one axis that there is.
  int spatial_axes() const { return std::min(static_cast<int>(sides.size()), 2); }
  Index cells() const;
  /// Along one of the spatial axes.
  Pair<Index> box(int axis) const;
  bool operator==(const Grid&) const = default;
};
JSON_FIELDS(Grid, ALWAYS(sides), IF_SET(start, stop, text_tokens));

/// Throws InputError.
void validate(const GridConvention& convention);

/// "a grid of centred coordinates, with text after it".
std::string describe(const GridConvention& convention);

/// Why it is no grid, or nothing.
std::optional<std::string> grid_malformation(const Grid& grid);

/// Why it is none of this convention, or nothing.
std::optional<std::string> grid_misfit(const GridConvention& convention, const Grid& grid);

inline Index tokens_of(const GridConvention& convention, const Grid& grid) {
  return convention.prefix_tokens + grid.cells() + grid.text_tokens;
}

/// [axes, tokens]. Each coordinate is its position times the spacing.
std::vector<Index> grid_positions(const GridConvention& convention, const Grid& grid);
Spacing grid_spacing(const GridConvention& convention, const Grid& grid);

}  // namespace ropecheck
