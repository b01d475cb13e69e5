#include "impl/plain/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ropecheck::plain {

void GridKernel::declare(ropecheck_plugin& plugin) {
  plugin.grid_coordinates = ROPECHECK_GRID_INDEX;
  plugin.axes = ROPECHECK_AXES_SPLIT;
}

void NormalisedGrid::declare(ropecheck_plugin& plugin) {
  GridOf::declare(plugin);
  plugin.axes = ROPECHECK_AXES_AXIAL;
  plugin.grid_scale = 2 * std::numbers::pi;
}

Index GridKernel::index_of(Index cell, int axis) const {
  for (int inner = axes() - 1; inner > axis; --inner) cell /= side(inner);
  return cell % side(axis);
}

float GridKernel::place(Index index, int axis) const {
  const auto i = static_cast<float>(index);
  const auto n = static_cast<float>(side(axis));
  const auto end = [&](int which) {
    return static_cast<float>(
        ropecheck_index_at(call().grid_box, which, axis - std::max(axes() - 2, 0)));
  };
  switch (plugin().grid_coordinates) {
    case ROPECHECK_GRID_INDEX:
      return i;
    case ROPECHECK_GRID_CENTRED:
      return i - std::ceil(n / 2);
    case ROPECHECK_GRID_NORMALISED:
      return 2 * ((i + 0.5F) * (1 / n)) - 1;
    case ROPECHECK_GRID_LINSPACE:
      return -1 + i * (2 / std::max(n - 1, 1.0F));
    default:
      return end(0) + i * ((end(1) - end(0)) / n);
  }
}

Index GridKernel::text_start() const {
  float largest = place(side(axes() - 1) - 1, axes() - 1);
  if (axes() > 1) largest = std::max(largest, place(side(axes() - 2) - 1, axes() - 2));
  return static_cast<Index>(largest) + 1;
}

Index GridKernel::position(Site site) {
  Index cells = 1;
  for (int axis = 0; axis < axes(); ++axis) cells *= ropecheck_index_at(call().grid, axis, 0);
  const Index cell = step(site) - prefix_tokens();
  Index index = cell < 0 ? 0 : index_of(cell, site.axis);
  if (cell >= cells && plugin().grid_text != 0) index = text_start() + cell - cells;
  const bool is_placed =
      cell >= 0 && is_spatial(site.axis) && (cell < cells || plugin().grid_text == 0);
  const auto scale = static_cast<float>(plugin().grid_scale != 0 ? plugin().grid_scale : 1);
  coordinates_.at(site.axis) =
      scale * (is_placed ? place(index, site.axis) : static_cast<float>(index));
  return index;
}

}  // namespace ropecheck::plain
