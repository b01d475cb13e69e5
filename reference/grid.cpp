#include "reference/grid.hpp"

#include <fmt/format.h>

#include <numeric>

#include "reference/spec.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostCells = Index{1} << 24;
constexpr Index kMostPrefixTokens = 1024;

/// Cell i is at position first + i * stride, and so many positions make one unit.
struct GridLine {
  Index first = 0;
  Index stride = 1;
  Index per_unit = 1;
  Index extent = 0;  ///< As in AxisSpacing.
};

GridLine line_of(GridCoordinates coordinates, const Grid& grid, int axis) {
  const int spatial = axis + grid.spatial_axes() - static_cast<int>(grid.sides.size());
  const Index n = grid.sides[axis];
  if (spatial < 0 || coordinates == GridCoordinates::index) return {};
  if (coordinates == GridCoordinates::centred) return {.first = n / 2 - n};
  if (coordinates == GridCoordinates::normalised) return {1 - n, 2, n, 1};
  if (coordinates == GridCoordinates::linspace) {
    const Index steps = std::max<Index>(n - 1, 1);
    return {-steps, 2, steps, 1};
  }
  const auto [start, stop] = grid.box(spatial);
  return {start * n, stop - start, n, stop};
}

}  // namespace

Index Grid::cells() const {
  return std::reduce(sides.begin(), sides.end(), Index{1}, std::multiplies{});
}

Pair<Index> Grid::box(int axis) const {
  return {start.empty() ? 0 : start[axis],
          stop.empty() ? sides[sides.size() - spatial_axes() + axis] : stop[axis]};
}

void validate(const GridConvention& convention) {
  require(convention.has_grid() || convention == GridConvention{},
          "grid_scale, prefix_tokens and grid_text need a grid");
  require_within("grid_scale", convention.grid_scale, kLeastFactor, 1 / kLeastFactor);
  require_within("prefix_tokens", static_cast<double>(convention.prefix_tokens), 0,
                 kMostPrefixTokens);
  require(!convention.grid_text || convention.grid_coordinates <= GridCoordinates::centred,
          "grid_text needs index or centred coordinates");
}

std::string describe(const GridConvention& convention) {
  std::string text = fmt::format("a grid of {} coordinates", name(convention.grid_coordinates));
  if (convention.grid_scale != 1) text += fmt::format(" times {}", convention.grid_scale);
  if (convention.prefix_tokens > 0)
    text += fmt::format(", with {} unrotated in front", convention.prefix_tokens);
  return text + (convention.grid_text ? ", with text after it" : "");
}

std::optional<std::string> grid_malformation(const Grid& grid) {
  double cells = 1;
  for (const Index side : grid.sides) cells *= static_cast<double>(std::max<Index>(side, 0));
  if (grid.sides.empty() || grid.sides.size() > kAxisLimit || cells < 1 || cells > kMostCells ||
      grid.text_tokens < 0 || grid.text_tokens > kMostCells)
    return fmt::format("a grid has 1 to {} sides, and 1 to 2^24 cells", kAxisLimit);
  for (const auto* ends : {&grid.start, &grid.stop}) {
    if (!ends->empty() && std::ssize(*ends) != grid.spatial_axes())
      return "a grid's box has a start and a stop for its height and its width";
  }
  for (int axis = 0; axis < grid.spatial_axes(); ++axis) {
    const auto [start, stop] = grid.box(axis);
    if (start < 0 || start >= stop || stop > kMostCells)
      return "a grid's box starts before it stops, within 0 to 2^24";
  }
  return std::nullopt;
}

std::optional<std::string> grid_misfit(const GridConvention& convention, const Grid& grid) {
  if (grid.text_tokens > 0 && !convention.grid_text) return "text after a grid needs grid_text";
  if (!grid.stop.empty() && !convention.has_box())
    return "a box needs stretched or cropped coordinates";
  if (std::ranges::any_of(grid.start, std::identity{}) &&
      convention.grid_coordinates != GridCoordinates::cropped)
    return "a box that does not start at 0 needs cropped coordinates";
  return std::nullopt;
}

std::vector<Index> grid_positions(const GridConvention& convention, const Grid& grid) {
  const int axes = static_cast<int>(grid.sides.size());
  Index text_start = std::numeric_limits<Index>::min();
  for (int axis = axes - grid.spatial_axes(); axis < axes; ++axis) {
    text_start = std::max(
        text_start, line_of(convention.grid_coordinates, grid, axis).first + grid.sides[axis]);
  }
  const Index cells = grid.cells();
  std::vector<Index> positions;
  Index inner = cells;
  for (int axis = 0; axis < axes; ++axis) {
    const GridLine line = line_of(convention.grid_coordinates, grid, axis);
    inner /= grid.sides[axis];
    positions.insert(positions.end(), convention.prefix_tokens, 0);
    for (Index cell = 0; cell < cells; ++cell)
      positions.push_back(line.first + cell / inner % grid.sides[axis] * line.stride);
    for (Index token = 0; token < grid.text_tokens; ++token)
      positions.push_back(text_start + token);
  }
  return positions;
}

Spacing grid_spacing(const GridConvention& convention, const Grid& grid) {
  const double scale = convention.grid_scale;
  if (convention.grid_coordinates <= GridCoordinates::centred && scale == 1) return {};
  Spacing spacing;
  for (int axis = 0; axis < std::ssize(grid.sides); ++axis) {
    const GridLine line = line_of(convention.grid_coordinates, grid, axis);
    // Whole numbers are exact only until they are scaled, which may come before they are centred.
    const Index farthest = line.first == 0 ? grid.sides[axis] : -line.first;
    const Index extent = line.extent == 0 && scale != 1 ? farthest : line.extent;
    spacing.push_back(
        {scale / static_cast<double>(line.per_unit), scale * static_cast<double>(extent)});
  }
  return spacing;
}

}  // namespace ropecheck
