#include "harness/cases/derived_positions.hpp"

#include <algorithm>

#include "harness/features/feature.hpp"
#include "harness/features/grid.hpp"
#include "harness/features/sharding.hpp"
#include "harness/kinds/cache_scripts.hpp"

namespace ropecheck {
namespace {

std::vector<Index> positions_on_the_grid(const GridConvention& convention, const Grid& grid,
                                         std::span<const Index> tokens) {
  const std::vector<Index> all = grid_positions(convention, grid);
  std::vector<Index> positions;
  for (Index first = 0; first < std::ssize(all); first += tokens_of(convention, grid)) {
    for (const Index token : tokens) positions.push_back(all[first + token]);
  }
  return positions;
}

}  // namespace

std::vector<Index> offsets_of(const Call& call, std::span<const Index> positions) {
  constexpr Index kUnset = std::numeric_limits<Index>::max();
  const std::vector<Index> starts = call.boundaries();
  std::vector<Index> offsets;
  for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
    const Index count = start[1] - start[0];
    offsets.push_back(count == 0 ? kUnset : positions[*start] - step_of(call.share, 0, count));
  }
  std::ranges::replace(offsets, kUnset, positions.empty() ? 0 : std::ranges::min(offsets));
  return offsets;
}

std::vector<Index> derived_positions(const Declaration& declaration, const Call& call,
                                     std::span<const Index> near) {
  std::vector<Index> positions = call.steps();
  if (declaration.has_grid())
    return positions_on_the_grid(declaration, call.grid.value(), positions);
  if (declaration.position_form != PositionForm::offsets) return positions;
  const std::vector<Index> starts = call.boundaries();
  const std::vector<Index> offsets = offsets_of(call, near);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    for (Index token = starts[i]; token < starts[i + 1]; ++token) positions[token] += offsets[i];
  }
  return positions;
}

void derive_positions(const Declaration& declaration, Case& c) {
  if (declaration.cache) return count_positions(declaration, c);
  const bool is_implied = declaration.position_form == PositionForm::implied;
  if (!is_implied && declaration.sharding == Sharding::none) return;
  for (Call& call : c.calls) {
    if (call.operation != Operation::rotate || feature_malformation(call) ||
        std::min(call.batch, call.tokens) < 0 || c.spec.axis_count() < 1)
      continue;
    fit_grid(declaration, c.spec, call);
    const bool has_offsets = std::ssize(call.positions) == call.batch * call.tokens;
    if (is_implied || has_offsets)
      call.positions = derived_positions(declaration, call, call.positions);
    if (!call.second_positions.empty() && (is_implied || has_offsets))
      call.second_positions = derived_positions(declaration, call, call.second_positions);
  }
}

}  // namespace ropecheck
