// The fields of the features that bear on where tokens are. Choices are in the order of the C
// header's constants.
#pragma once

#include <vector>

#include "reference/fields.hpp"
#include "reference/grid.hpp"
#include "reference/steps/step.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// How a sequence is cut up for context parallelism.
NAMED_ENUM(Sharding, none, zigzag, contiguous);

/// One rank's share of each sequence.
struct RankShare {
  Sharding sharding = Sharding::none;
  Index rank = 0;
  Index ranks = 1;

  bool operator==(const RankShare&) const = default;
};

struct PositionalCall {
  /// Each real coordinate is its position times this.
  double spacing = 1;
  RankShare share;
  TableShift table_shift;
  std::optional<Grid> grid;  ///< Of every row.
  /// For each sequence, how many of its last tokens are padding. Those not listed have none.
  std::vector<Index> padding;

  bool operator==(const PositionalCall&) const = default;
};

NAMED_ENUM(Coordinates, whole, real);

struct PositionalDeclaration : GridConvention {
  Coordinates coordinates = Coordinates::whole;
  Sharding sharding = Sharding::none;
  bool padded_sequences = false;
  bool table_heads = false;

  bool operator==(const PositionalDeclaration&) const = default;
};

JSON_FIELDS(RankShare, ALWAYS(sharding, rank, ranks));
JSON_FIELDS(TableShift, IF_SET(by_head, by_half));
JSON_FIELDS(PositionalCall, IF_SET(spacing, share, table_shift, grid, padding));

constexpr auto fields(const PositionalDeclaration*) {
  using T = PositionalDeclaration;
  return std::tuple_cat(std::tuple{IF_SET(coordinates, sharding, padded_sequences, table_heads)},
                        fields(static_cast<const GridConvention*>(nullptr)));
}

}  // namespace ropecheck
