// That the tokens of a grid are given other coordinates than their own.
#include <fmt/format.h>

#include <cmath>

#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

/// One token on one axis.
struct GridToken {
  const Grid& grid;
  int axis;
  Index cell;    ///< Negative in the prefix, and past the last cell in the text.
  double asked;  ///< Its coordinate, before the scale.

  int axes() const { return static_cast<int>(grid.sides.size()); }
  int spatial_axis() const { return axis + grid.spatial_axes() - axes(); }
  bool is_a_cell() const { return cell >= 0 && cell < grid.cells(); }
  double side() const { return static_cast<double>(grid.sides[axis]); }
  double start() const { return static_cast<double>(grid.box(spatial_axis()).first); }
  double stop() const { return static_cast<double>(grid.box(spatial_axis()).second); }

  double index() const {
    Index rest = cell;
    for (int inner = axes() - 1; inner > axis; --inner) rest /= grid.sides[inner];
    return static_cast<double>(rest % grid.sides[axis]);
  }

  /// The longer or the shorter of the height and the width.
  double spatial_side(const Index& (*pick)(const Index&, const Index&)) const {
    return static_cast<double>(pick(grid.sides.back(), grid.sides[axes() - grid.spatial_axes()]));
  }
};

using OnGrid = const GridToken&;

/// That the kernel has another convention, takes the grid for another, or visits another cell.
using Regridding = std::function<Index(GridConvention&, Grid&, Index token)>;

Hypothesis regridded(std::string cause, Regridding change) {
  return as_if(std::move(cause), [change = std::move(change)](Interpretation& r) {
    const GridConvention& declared = *r.seen.declaration;
    GridConvention convention = declared;
    Grid grid = r.seen.call.grid.value();
    change(convention, grid, 0);
    const std::vector<Index> all = grid_positions(convention, grid);
    const Index tokens = tokens_of(convention, grid);
    const std::vector<Index> steps = r.seen.call.steps();
    for (std::size_t i = 0; i < r.positions.size(); ++i) {
      GridConvention unused = declared;
      Grid asked = *r.seen.call.grid;
      const Index token = (change(unused, asked, steps[i % steps.size()]) + tokens) % tokens;
      r.positions[i] = all[i / steps.size() * tokens + std::max<Index>(token, 0)];
    }
    r.spacing = grid_spacing(convention, grid);
  });
}

/// That the tokens for which `applies` holds are at this coordinate.
Hypothesis placed(std::string cause, bool (*applies)(OnGrid), double (*coordinate)(OnGrid)) {
  return as_if(std::move(cause), [=](Interpretation& r) {
    const GridConvention& convention = *r.seen.declaration;
    const std::vector<Index> steps = r.seen.call.steps();
    std::vector<double> coordinates = r.coordinates();
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const GridToken token{r.seen.call.grid.value(), static_cast<int>(i / steps.size()),
                            steps[i % steps.size()] - convention.prefix_tokens,
                            coordinates[i] / convention.grid_scale};
      if (applies(token)) coordinates[i] = coordinate(token) * convention.grid_scale;
    }
    r.move_to(coordinates);
  });
}

void add_orders(const GridConvention& declared, Hypotheses& all) {
  all.push_back(
      regridded("the grid is taken to be width x height: its last two sides are exchanged",
                [](GridConvention&, Grid& grid, Index token) {
                  std::reverse(grid.sides.end() - grid.spatial_axes(), grid.sides.end());
                  return token;
                }));
  for (const bool of_all_axes : {false, true}) {
    const auto transposed = [=](GridConvention& convention, Grid& grid, Index token) {
      Index rest = token - convention.prefix_tokens;
      if (rest < 0 || rest >= grid.cells()) return token;
      const auto first = of_all_axes ? grid.sides.begin() : grid.sides.end() - grid.spatial_axes();
      Index cell = 0;
      Index cells = 1;
      for (auto side = first; side != grid.sides.end(); rest /= *side++) {
        cell = cell * *side + rest % *side;
        cells *= *side;
      }
      return convention.prefix_tokens + rest * cells + cell;
    };
    all.push_back(
        regridded(fmt::format("tokens run through the grid with the {} fastest, not the width",
                              of_all_axes ? "first axis" : "height"),
                  transposed));
  }
  if (declared.prefix_tokens == 0) return;
  all.push_back(regridded("the grid begins at token 0: the prefix tokens are taken for cells",
                          [](GridConvention& convention, Grid&, Index token) {
                            convention.prefix_tokens = 0;
                            return token;
                          }));
  for (const Index more : {Index{-1}, Index{1}, 1 - declared.prefix_tokens}) {
    all.push_back(regridded(
        fmt::format("the number of prefix tokens is taken to be {}", declared.prefix_tokens + more),
        [=](GridConvention& convention, Grid&, Index token) {
          convention.prefix_tokens += more;
          return token;
        }));
  }
}

void add_conventions(const GridConvention& declared, Hypotheses& all) {
  for (const GridCoordinates other : all_values<GridCoordinates>()) {
    if (other == GridCoordinates::none || other >= GridCoordinates::stretched) continue;
    all.push_back(regridded(fmt::format("the grid's coordinates are {}, declared {}", name(other),
                                        name(declared.grid_coordinates)),
                            [=](GridConvention& convention, Grid&, Index token) {
                              convention.grid_coordinates = other;
                              return token;
                            }));
  }
  all.push_back(regridded("the coordinates are not multiplied by grid_scale",
                          [](GridConvention& convention, Grid&, Index token) {
                            convention.grid_scale = 1;
                            return token;
                          }));
}

void add_placements(const GridConvention& declared, Hypotheses& all) {
  const auto in_space = [&](const char* cause, double (*coordinate)(OnGrid)) {
    all.push_back(placed(
        cause, [](OnGrid t) { return t.is_a_cell() && t.spatial_axis() >= 0; }, coordinate));
  };
  in_space("an odd side is centred on half of it rounded down, not up",
           [](OnGrid t) { return t.index() - std::floor(t.side() / 2); });
  in_space("a side is centred on its middle, (n - 1) / 2",
           [](OnGrid t) { return t.index() - (t.side() - 1) / 2; });
  in_space("both sides are normalised by the longer one",
           [](OnGrid t) { return (2 * t.index() + 1) / t.spatial_side(std::max<Index>) - 1; });
  in_space("both sides are normalised by the shorter one",
           [](OnGrid t) { return (2 * t.index() + 1) / t.spatial_side(std::min<Index>) - 1; });
  in_space("a cell is at its corner, not its centre",
           [](OnGrid t) { return 2 * t.index() / t.side() - 1; });
  in_space("coordinates run from 0 to 1, not from -1", [](OnGrid t) { return (t.asked + 1) / 2; });
  in_space("coordinates are cut to whole numbers",
           [](OnGrid t) { return std::trunc(t.asked + 1e-9); });
  if (declared.has_box()) {
    in_space("the box is taken to start at 0",
             [](OnGrid t) { return t.index() * t.stop() / t.side(); });
    in_space("the box's start is not added", [](OnGrid t) { return t.asked - t.start(); });
    in_space("the last cell is at the box's stop, which should be one step further on",
             [](OnGrid t) {
               return t.start() + t.index() * (t.stop() - t.start()) / std::max(t.side() - 1, 1.0);
             });
    in_space("the last cell is at stop × (n - 1) / n, as if the box started at 0", [](OnGrid t) {
      const double last = t.stop() * (t.side() - 1) / t.side();
      return t.start() + t.index() * (last - t.start()) / std::max(t.side() - 1, 1.0);
    });
  }
  all.push_back(placed(
      "time is centred too", [](OnGrid t) { return t.is_a_cell() && t.spatial_axis() < 0; },
      [](OnGrid t) { return t.index() - std::ceil(t.side() / 2); }));
  const auto in_text = [&](const char* cause, double (*coordinate)(OnGrid)) {
    all.push_back(placed(
        cause, [](OnGrid t) { return t.cell >= t.grid.cells(); }, coordinate));
  };
  in_text("text begins at position 0, not after the image",
          [](OnGrid t) { return static_cast<double>(t.cell - t.grid.cells()); });
  in_text("text begins at the number of cells",
          [](OnGrid t) { return static_cast<double>(t.cell); });
  in_text("text begins at the longer side, as if the grid were not centred", [](OnGrid t) {
    return t.spatial_side(std::max<Index>) + static_cast<double>(t.cell - t.grid.cells());
  });
}

}  // namespace

void add_grid_rules(const Interpretation& subject, Hypotheses& all) {
  const GridConvention& declared = *subject.seen.declaration;
  if (!declared.has_grid()) return;
  add_orders(declared, all);
  add_conventions(declared, all);
  add_placements(declared, all);
}

}  // namespace ropecheck
