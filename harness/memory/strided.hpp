// Where the elements of a tensor lie, given the target's layout and the case's view.
#pragma once

#include <span>

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"
#include "harness/memory/frame.hpp"
#include "reference/element_text.hpp"

namespace ropecheck {

/// Any tensor of a call, seen as [batch, tokens, heads, channels]; axes that it lacks have size 1.
struct Strided {
  ElementType element = ElementType::f32;
  Shape shape;
  Shape strides;  ///< In elements.
  Address start;

  /// Bytes from the first element to the end of the last.
  Index span() const;
  /// `count` slices along an axis: `begin`, `begin + step`, and so on.
  Strided slice(Dimension dimension, Index begin, Index count, Index step = 1) const;

  /// The same elements in the same order, with the heads, then the tokens and then the rows taken
  /// as more channels, as far as they are adjacent in memory, and no further than `outermost`.
  Strided in_long_runs(Dimension outermost = Dimension::batch) const;

  /// Calls `visit(offset in the slot, vector, channel, count)` for each stretch of adjacent
  /// channels.
  template <class Visitor>
  void for_each_run(Visitor&& visit) const {
    const Index run = strides.channels == 1 ? shape.channels : 1;
    const Index size = size_of(element);
    Index vector = 0;
    for (Index row = 0; row < shape.batch; ++row) {
      for (Index token = 0; token < shape.tokens; ++token) {
        for (Index head = 0; head < shape.heads; ++head, ++vector) {
          const Index first = row * strides.batch + token * strides.tokens + head * strides.heads;
          for (Index channel = 0; channel < shape.channels; channel += run) {
            visit(start.offset + (first + channel * strides.channels) * size, vector, channel, run);
          }
        }
      }
    }
  }
};

/// The axes that a target sees, outermost first. Under `thd`, tokens stands for the whole batch.
std::span<const Dimension> dimensions_of(Layout layout);

struct Placement {
  std::span<const Dimension> dimensions;
  View view;
  std::span<const Dimension> broadcast = {};
  Index granule = 1;  ///< Padding comes in multiples of this many elements.
};

/// At offset 0 of no slot yet.
Strided laid_out(ElementType element, Shape shape, const Placement& placement);

Buffer buffer_of(const Strided& tensor, std::span<const Dimension> dimensions);

}  // namespace ropecheck
