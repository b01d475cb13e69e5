#include "properties/core/case.hpp"

#include <algorithm>

namespace ropecheck {

bool Storage::has_views() const {
  const auto strided = [](const View& view) {
    return !view.order.empty() || view.padding != View{}.padding;
  };
  return fused || !broadcast.empty() || strided(positions) ||
         std::ranges::any_of(inputs, strided) || std::ranges::any_of(outputs, strided);
}

Call select(const Call& call, Axis axis, std::span<const Index> indices) {
  const bool rows = axis == Axis::batch;
  Call part = call;
  part.data.values.clear();
  (rows ? part.batch : part.tokens) = std::ssize(indices);
  for (const auto member : {&Call::positions, &Call::second_positions}) {
    if ((call.*member).empty()) continue;
    (part.*member).clear();
    for (Index row = 0; row < part.batch; ++row) {
      for (Index token = 0; token < part.tokens; ++token) {
        const Index source =
            rows ? indices[row] * call.tokens + token : row * call.tokens + indices[token];
        (part.*member).push_back((call.*member)[source]);
      }
    }
  }
  return part;
}

Call at_positions(Call call, std::vector<Index> positions) {
  call.positions = std::move(positions);
  call.second_positions.clear();
  return call;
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
