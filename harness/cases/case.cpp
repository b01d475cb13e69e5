#include "harness/cases/case.hpp"

#include <algorithm>
#include <set>

#include "harness/features/feature.hpp"
#include "harness/kinds/stored_tokens.hpp"

namespace ropecheck {

bool Storage::has_views() const {
  const auto strided = [](const View& view) {
    return !view.order.empty() || view.padding != View{}.padding;
  };
  return fused || !broadcast.empty() || strided(positions) ||
         std::ranges::any_of(inputs, strided) || std::ranges::any_of(outputs, strided);
}

std::vector<Index> Call::positions_after(Index stored) const {
  return operation == Operation::append && positions.empty()
             ? consecutive_positions(batch, tokens, stored)
             : positions;
}

std::vector<Index> selected(const Call& call, const std::vector<Index>& by_token,
                            Dimension dimension, std::span<const Index> indices) {
  const bool rows = dimension == Dimension::batch;
  std::vector<Index> kept;
  for (Index start = 0; start < std::ssize(by_token); start += call.batch * call.tokens) {
    for (Index row = 0; row < (rows ? std::ssize(indices) : call.batch); ++row) {
      for (Index token = 0; token < (rows ? call.tokens : std::ssize(indices)); ++token) {
        const Index source =
            rows ? indices[row] * call.tokens + token : row * call.tokens + indices[token];
        kept.push_back(by_token[start + source]);
      }
    }
  }
  return kept;
}

Call select(const Call& call, Dimension dimension, std::span<const Index> indices) {
  Call part = call;
  part.data.values.clear();
  (dimension == Dimension::batch ? part.batch : part.tokens) = std::ssize(indices);
  for (const auto member : {&Call::positions, &Call::second_positions})
    part.*member = selected(call, call.*member, dimension, indices);
  if (dimension == Dimension::batch && !call.left_padding.empty()) {
    part.left_padding.clear();
    for (const Index row : indices) part.left_padding.push_back(left_padding_of(call, row));
  }
  for (const Feature* feature : all_features())
    feature->follow_selection(call, dimension, indices, part);
  return part;
}

Call at_positions(Call call, std::vector<Index> positions) {
  call.positions = std::move(positions);
  call.second_positions.clear();
  return call;
}

std::vector<Index> toward(Index goal, Index value) {
  const Index size = std::abs(value);
  std::set<Index> steps;
  for (Index gap = size - goal; gap > 0; gap /= 2) steps.insert(size - gap);
  for (Index power = 2; power <= size; power *= 2) {
    for (const Index step : {power - 1, power, power + 1}) {
      if (step < size) steps.insert(step);
    }
  }
  std::vector<Index> result(steps.begin(), steps.end());
  if (value < 0) std::ranges::transform(result, result.begin(), std::negate{});
  return result;
}

std::vector<Index> shifted(std::vector<Index> positions, Index shift) {
  for (Index& position : positions) position += shift;
  return positions;
}

std::vector<Index> consecutive_positions(Index batch, Index tokens, Index start) {
  std::vector<Index> positions(batch * tokens);
  for (Index i = 0; i < batch * tokens; ++i) positions[i] = start + i % tokens;
  return positions;
}

}  // namespace ropecheck
