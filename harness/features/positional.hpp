// The fields of the features that bear on where tokens are. Choices are in the order of the C
// header's constants.
#pragma once

#include <vector>

#include "reference/fields.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

struct PositionalCall {
  /// Each real coordinate is its position times this.
  double spacing = 1;

  bool operator==(const PositionalCall&) const = default;
};

NAMED_ENUM(Coordinates, whole, real);

struct PositionalDeclaration {
  Coordinates coordinates = Coordinates::whole;

  bool operator==(const PositionalDeclaration&) const = default;
};

JSON_FIELDS(PositionalCall, IF_SET(spacing));
JSON_FIELDS(PositionalDeclaration, IF_SET(coordinates));

}  // namespace ropecheck
