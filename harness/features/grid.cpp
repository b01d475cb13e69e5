// The kernel is told the sides of a grid, and works out the coordinates of its cells.
#include "harness/features/grid.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/limits.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

/// A small call grows toward so many cells, within so many elements, so that its sides can differ.
constexpr Index kRoomyCells = 60;
constexpr Index kRoomyElements = Index{1} << 15;

void set_grid(const GridConvention& convention, Grid grid, Call& call) {
  const Index tokens = tokens_of(convention, grid) / call.share.ranks;
  call.grid = std::move(grid);
  if (std::exchange(call.tokens, tokens) == tokens) return;
  if (call.data.pattern == Pattern::given) call.data = {Pattern::gaussian};
  for (const Feature* feature : all_features()) feature->follow_resize(call);
}

/// Sides with this product, which rise toward the last axis.
std::vector<Index> sides_with(Index cells, int axes) {
  std::vector<Index> sides;
  for (int left = axes; left > 1; --left) {
    auto side = static_cast<Index>(std::pow(static_cast<double>(cells), 1.0 / left));
    while (cells % side != 0) --side;
    sides.push_back(side);
    cells /= side;
  }
  sides.push_back(cells);
  return sides;
}

/// With at most so many cells. Some are lines, which reach far along their axis.
Grid drawn_grid(const GridConvention& convention, int axes, Index cells, Index longest,
                bool only_lines, std::uint64_t seed) {
  auto next = [&, draws = 0](Index most) mutable {
    return 1 + static_cast<Index>(mix(seed, ++draws) % std::max<Index>(most, 1));
  };
  Grid grid{std::vector<Index>(axes)};
  const bool is_a_line = next(cells < 2048 ? 5 : 2) == 1 || only_lines;
  const Index first = next(axes);
  for (int left = axes; left > 0; --left) {
    const auto even = static_cast<Index>(1.5 * std::pow(static_cast<double>(cells), 1.0 / left));
    const Index wanted = left == 1 ? cells : (is_a_line ? 1 : std::max(next(even), next(even)));
    const Index side = std::min({wanted, cells, longest});
    grid.sides[(first + left) % axes] = side;
    cells /= side;
  }
  for (int axis = 0; axis < grid.spatial_axes() && convention.has_box(); ++axis) {
    const Index stop = next(std::min<Index>(longest, 96));
    const bool is_cropped = convention.grid_coordinates == GridCoordinates::cropped && next(3) > 1;
    grid.start.push_back(is_cropped ? next(stop) - 1 : 0);
    grid.stop.push_back(stop);
  }
  if (convention.grid_text)
    grid.text_tokens = std::min(next(8), longest - std::ranges::max(grid.sides));
  return grid;
}

/// Keeps the call's share only if a side can grow to be shared evenly.
Call with_drawn_grid(const Declaration& d, Call call, int axes, Index cells, Index longest,
                     bool only_lines, std::uint64_t seed) {
  Grid grid = drawn_grid(d, axes, cells, longest, only_lines, seed);
  const Index chunks = call.share.ranks * (call.share.sharding == Sharding::zigzag ? 2 : 1);
  Index& side = grid.sides[seed % axes];
  if (grid.cells() % chunks != 0) side = (side + chunks - 1) / chunks * chunks;
  if (side > longest) std::tie(side, call.share) = std::pair(longest, RankShare{});
  set_grid(d, std::move(grid), call);
  return call;
}

class GridFeature final : public Feature {
 public:
  GridFeature()
      : Feature({.name = "grids",
                 .noun = "a grid",
                 .refusal = "the target takes no grid",
                 .part = FeaturePart::shape,
                 .is_specialised = true,
                 .needs_every_token = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.grid_coordinates = choice<GridCoordinates>(plugin.grid_coordinates, "grid_coordinates");
    if (plugin.grid_scale != 0) d.grid_scale = plugin.grid_scale;
    d.prefix_tokens = plugin.prefix_tokens;
    d.grid_text = plugin.grid_text != 0;
    if (d.has_grid() && d.position_form == PositionForm::ids)
      d.position_form = PositionForm::implied;
  }

  void validate(const Declaration& d) const override {
    ropecheck::validate(static_cast<const GridConvention&>(d));
    if (!is_declared(d)) return;
    require(d.position_form == PositionForm::implied, "a grid comes in place of positions");
    require(!indexes_by_position(d.angles) ||
                (d.grid_coordinates == GridCoordinates::index && d.grid_scale == 1),
            "a table that is indexed by position needs a grid of index coordinates, unscaled");
    require(d.token_multiple == 1 && (d.max_tokens == 0 || d.max_tokens > d.prefix_tokens),
            "a grid takes no token_multiple, and max_tokens must leave room for a cell");
    require(d.sharding == Sharding::none || (d.prefix_tokens == 0 && !d.grid_text),
            "a sharded grid has no prefix_tokens and no grid_text");
    require(!d.padded_sequences, "the rows of a grid are not padded");
  }

  bool is_declared(const Declaration& d) const override { return d.has_grid(); }
  bool is_used(const Call& call) const override { return call.grid.has_value(); }
  void remove(Call& call) const override { call.grid.reset(); }

  Objection malformation(const Call& call) const override {
    return call.grid ? grid_malformation(*call.grid) : std::nullopt;
  }

  Objection objection(const SentCall& sent) const override {
    const auto& [d, spec, call] = sent;
    if (!is_declared(d)) return Feature::objection(sent);
    if (!call.grid || std::ssize(call.grid->sides) != spec.axis_count() ||
        tokens_of(d, *call.grid) != call.whole_tokens())
      return "the target needs a grid that has a side for each axis, and holds a row's tokens";
    const Index longest = std::max(std::ranges::max(call.grid->sides) + call.grid->text_tokens,
                                   call.grid->stop.empty() ? 0 : std::ranges::max(call.grid->stop));
    if (longest > highest_position(d, spec) + 1) return "the grid passes the highest position";
    return grid_misfit(d, *call.grid);
  }

  std::string describe(const Call& call) const override {
    const Grid& grid = call.grid.value();
    std::string text = fmt::format("grid {}", fmt::join(grid.sides, " x "));
    for (int axis = 0; axis < grid.spatial_axes() && !grid.stop.empty(); ++axis) {
      text += fmt::format(" {} {} to {}", axis == 0 ? "over" : "by", grid.box(axis).first,
                          grid.box(axis).second);
    }
    return grid.text_tokens == 0 ? text : fmt::format("{} and {} of text", text, grid.text_tokens);
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const auto& [d, spec, scale, call, needs_distinct_angles] = drawn;
    const Index of_token =
        std::max<Index>(call.batch, 1) * (call.q_heads + call.k_heads) * spec.head_dim;
    const Index roomy = std::clamp<Index>(kRoomyElements / of_token, 4, kRoomyCells);
    const auto cells = either(call.tokens < roomy ? 85 : 0, between(2, roomy),
                              std::max<Index>(call.whole_tokens() - d.prefix_tokens, 1));
    return rc::gen::apply(
        [&d = d, call = call, axes = spec.axis_count(), longest = highest_position(d, spec) + 1,
         only_lines = needs_distinct_angles](Index count, std::uint64_t seed) {
          return with_drawn_grid(d, call, axes, count, longest, only_lines, seed);
        },
        cells, seeds());
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    const Grid& grid = call.grid.value();
    std::vector<Simplification> all;
    const auto add = [&](const std::function<void(Grid&)>& change) {
      Grid simpler = grid;
      change(simpler);
      const Index prefix = call.whole_tokens() - tokens_of({}, grid);
      all.emplace_back(
          std::bind_front(&set_grid, GridConvention{.prefix_tokens = prefix}, simpler));
    };
    add([](Grid& g) { g.text_tokens = std::min<Index>(g.text_tokens, 1); });
    add([](Grid& g) { g.text_tokens = 0; });
    for (const auto member : {&Grid::sides, &Grid::start, &Grid::stop}) {
      for (std::size_t i = 0; i < (grid.*member).size(); ++i) {
        for (const Index value : toward(member == &Grid::start ? 0 : 1, (grid.*member)[i]))
          add([=](Grid& g) { (g.*member)[i] = value; });
      }
    }
    return all;
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    if (!call.grid) return;
    call = with_drawn_grid(d, call, static_cast<int>(call.grid->sides.size()),
                           static_cast<Index>(kRoomyCells / 2 + bits % kRoomyCells),
                           d.max_position + 1, false, bits);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (!sent.call.grid) return;
    const Grid& grid = *sent.call.grid;
    operands.indices[Operand::grid] = grid.sides;
    operands.scalars[Scalar::seq_len] =
        static_cast<double>(std::ranges::max(grid.sides) + grid.text_tokens);
    if (!sent.declaration.has_box()) return;
    IndexTable& box = operands.tables[Operand::grid_box] = {2, grid.spatial_axes()};
    for (const auto end : {&Pair<Index>::first, &Pair<Index>::second}) {
      for (int axis = 0; axis < grid.spatial_axes(); ++axis)
        box.values.push_back(grid.box(axis).*end);
    }
  }
};

}  // namespace

const Feature& grid_feature() {
  static const GridFeature feature;
  return feature;
}

Objection grid_objection(const Declaration& d, const Spec& spec) {
  if (!turns_continuously(spec))
    return fmt::format("schedule {} is not defined on a grid", name(spec.schedule.kind));
  if (d.prefix_tokens > 0 && spec.schedule.is_scaled() && lower(spec)->gain != 1)
    return "the schedule has a gain, which prefix tokens would lack";
  return std::nullopt;
}

void fit_grid(const Declaration& d, const Spec& spec, Call& call) {
  if (!d.has_grid()) return;
  if (call.grid && std::ssize(call.grid->sides) == spec.axis_count() &&
      tokens_of(d, *call.grid) == call.whole_tokens())
    return;
  Grid grid = call.grid && std::ssize(call.grid->sides) == spec.axis_count() ? *call.grid : Grid{};
  const Index room = std::max(call.whole_tokens() - d.prefix_tokens, call.share.ranks);
  grid.text_tokens = std::min(grid.text_tokens, room - 1);
  grid.sides = sides_with(room - grid.text_tokens, spec.axis_count());
  set_grid(d, std::move(grid), call);
  call.batch = std::min(call.batch, allowed_rows(d, call.tokens));
}

}  // namespace ropecheck
