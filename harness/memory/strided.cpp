#include "harness/memory/strided.hpp"

#include <algorithm>
#include <utility>

namespace ropecheck {
namespace {

bool has(std::span<const Dimension> dimensions, Dimension dimension) {
  return std::ranges::count(dimensions, dimension) > 0;
}

/// The rows of a batch that has no axis of its own lie end to end along the tokens.
Shape packed(Shape shape, std::span<const Dimension> dimensions) {
  if (has(dimensions, Dimension::batch)) return shape;
  return {1, shape.all_tokens(), shape.heads, shape.channels};
}

}  // namespace

Index Strided::span() const { return bytes_spanned(buffer_of(*this, all_values<Dimension>())); }

Strided Strided::slice(Dimension dimension, Index begin, Index count, Index step) const {
  Strided part = *this;
  if (shape.elements() > 0)
    part.start.offset += begin * extent(part.strides, dimension) * size_of(element);
  extent(part.shape, dimension) = count;
  extent(part.strides, dimension) *= step;
  return part;
}

Strided Strided::in_long_runs(Dimension outermost) const {
  Strided joined = *this;
  if (strides.channels != 1 || shape.elements() == 0) return joined;
  for (const Dimension dimension : {Dimension::heads, Dimension::tokens, Dimension::batch}) {
    Index& count = extent(joined.shape, dimension);
    const bool is_adjacent =
        count == 1 || extent(joined.strides, dimension) == joined.shape.channels;
    if (dimension < outermost || !is_adjacent) break;
    joined.shape.channels *= std::exchange(count, 1);
  }
  return joined;
}

std::span<const Dimension> dimensions_of(Layout layout) {
  using enum Dimension;
  static const std::array<std::vector<Dimension>, 5> layouts{{{batch, tokens, heads, channels},
                                                              {batch, heads, tokens, channels},
                                                              {tokens, batch, heads, channels},
                                                              {tokens, heads, channels},
                                                              {batch, tokens, channels}}};
  return layouts.at(static_cast<std::size_t>(layout));
}

Strided laid_out(ElementType element, Shape shape, const Placement& placement) {
  const View& view = placement.view;
  const std::span<const Dimension> order = view.order.empty() ? placement.dimensions : view.order;
  Shape sizes = packed(shape, placement.dimensions);
  Strided tensor{element, shape};
  Index inner = 1;
  for (auto dimension = order.rbegin(); dimension != order.rend(); ++dimension) {
    if (!has(placement.dimensions, *dimension) || has(placement.broadcast, *dimension)) continue;
    const Index granule = *dimension == Dimension::channels ? 1 : placement.granule;
    const Index stride = inner + view.padding.at(static_cast<std::size_t>(*dimension)) * granule;
    extent(tensor.strides, *dimension) = stride;
    inner = stride * std::max<Index>(extent(sizes, *dimension), 1);
  }
  if (!has(placement.dimensions, Dimension::batch))
    tensor.strides.batch = shape.tokens * tensor.strides.tokens;
  return tensor;
}

Buffer buffer_of(const Strided& tensor, std::span<const Dimension> dimensions) {
  Buffer buffer{tensor.start, tensor.element};
  for (const Dimension dimension : dimensions) {
    buffer.shape.push_back(extent(packed(tensor.shape, dimensions), dimension));
    buffer.strides.push_back(extent(Shape(tensor.strides), dimension));
  }
  return buffer;
}

}  // namespace ropecheck
