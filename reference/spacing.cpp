#include "reference/spacing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reference/spec.hpp"

namespace ropecheck {

SpacedPositions as_positions(std::span<const double> coordinates) {
  double largest = 1;
  for (const double coordinate : coordinates) {
    if (!(std::fabs(coordinate) <= kPositionLimit))
      throw InputError(fmt::format("coordinate {} is not within ±2^31", coordinate));
    largest = std::max(largest, std::fabs(coordinate));
  }
  SpacedPositions spaced;
  for (const double coordinate : coordinates) {
    while (std::fmod(coordinate, spaced.step) != 0 &&
           2 * largest / spaced.step <= kSpacedPositionLimit)
      spaced.step /= 2;
  }
  for (const double coordinate : coordinates)
    spaced.positions.push_back(std::llround(coordinate / spaced.step));
  return spaced;
}

}  // namespace ropecheck
