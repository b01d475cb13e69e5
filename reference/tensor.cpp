#include "reference/tensor.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace ropecheck {
namespace {

/// A tensor seen as [outer, length, slice] around one axis.
struct Slices {
  Index outer = 1;
  Index length = 0;
  Index bytes = 0;
};

Slices slices_of(const Tensor& tensor, Dimension dimension) {
  Slices slices{.length = extent(tensor.shape(), dimension), .bytes = size_of(tensor.dtype())};
  Index* product = &slices.outer;
  for (const Dimension other : kDenseOrder) {
    if (other == dimension) {
      product = &slices.bytes;
    } else {
      *product *= extent(tensor.shape(), other);
    }
  }
  return slices;
}

Shape resized(Shape shape, Dimension dimension, Index length) {
  extent(shape, dimension) = length;
  return shape;
}

template <class Element>
Tensor take_elements(const Tensor& tensor, Shape shape, Slices slices,
                     std::span<const Index> indices) {
  Tensor result(tensor.dtype(), shape);
  const std::byte* from = tensor.data();
  std::byte* to = result.data();
  for (Index outer = 0; outer < slices.outer; ++outer, from += slices.length * sizeof(Element)) {
    for (const Index index : indices) {
      store_as(to, load_as<Element>(from + index * sizeof(Element)));
      to += sizeof(Element);
    }
  }
  return result;
}

}  // namespace

Index& extent(Shape& shape, Dimension dimension) {
  if (dimension == Dimension::batch) return shape.batch;
  if (dimension == Dimension::tokens) return shape.tokens;
  return dimension == Dimension::heads ? shape.heads : shape.channels;
}

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(shape), bytes_(shape.elements() * size_of(dtype)) {}

TensorBuilder::TensorBuilder(DType dtype, Shape shape) {
  tensor_.dtype_ = dtype;
  tensor_.shape_ = shape;
  tensor_.bytes_.reserve(shape.elements() * size_of(dtype));
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         (bytes_.empty() || std::memcmp(data(), other.data(), bytes_.size()) == 0);
}

std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(std::max<Index>(end - begin, 0));
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

Tensor take(const Tensor& tensor, Dimension dimension, std::span<const Index> indices) {
  const Slices slices = slices_of(tensor, dimension);
  const Shape shape = resized(tensor.shape(), dimension, std::ssize(indices));
  if (slices.bytes == 2) return take_elements<std::uint16_t>(tensor, shape, slices, indices);
  if (slices.bytes == 4) return take_elements<std::uint32_t>(tensor, shape, slices, indices);
  if (slices.bytes == 8) return take_elements<std::uint64_t>(tensor, shape, slices, indices);
  TensorBuilder result(tensor.dtype(), shape);
  for (Index outer = 0; outer < slices.outer; ++outer) {
    for (const Index index : indices)
      result.append(tensor.data() + (outer * slices.length + index) * slices.bytes, slices.bytes);
  }
  return result.finish();
}

void blank_token(Tensor& tensor, Index token) {
  const Shape shape = tensor.shape();
  for (Index i = 0; i < shape.heads * shape.channels; ++i)
    tensor.set(token * shape.heads, i, std::numeric_limits<double>::quiet_NaN());
}

Tensor concatenate(const Tensor& first, const Tensor& second, Dimension dimension) {
  const Index length = extent(first.shape(), dimension) + extent(second.shape(), dimension);
  TensorBuilder result(first.dtype(), resized(first.shape(), dimension, length));
  const Slices slices = slices_of(first, dimension);
  for (Index outer = 0; outer < slices.outer; ++outer) {
    for (const Tensor* part : {&first, &second}) {
      const Index bytes = extent(part->shape(), dimension) * slices.bytes;
      result.append(part->data() + outer * bytes, bytes);
    }
  }
  return result.finish();
}

}  // namespace ropecheck
