#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/dtype.hpp"

namespace ropecheck {

using Index = std::int64_t;

struct Shape {
  Index batch = 0;
  Index tokens = 0;
  Index heads = 0;
  Index channels = 0;

  /// A "token" with no row named counts through the whole batch, and a "vector" is one head of it.
  Index all_tokens() const { return batch * tokens; }
  Index vectors() const { return all_tokens() * heads; }
  Index elements() const { return vectors() * channels; }
  bool operator==(const Shape&) const = default;
};

NAMED_ENUM(Dimension, batch, tokens, heads, channels);

/// Outermost first.
inline constexpr std::array kDenseOrder{Dimension::batch, Dimension::tokens, Dimension::heads,
                                        Dimension::channels};

/// Whether it leads to a token, and not to a place within one.
constexpr bool selects_token(Dimension dimension) {
  return dimension == Dimension::batch || dimension == Dimension::tokens;
}

Index& extent(Shape& shape, Dimension dimension);
inline Index extent(Shape&& shape, Dimension dimension) { return extent(shape, dimension); }

/// Dense [batch, tokens, heads, channels], in the bits of its dtype.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  Tensor(DType dtype, Shape shape);

  DType dtype() const { return dtype_; }
  Shape shape() const { return shape_; }

  std::byte* data(Index vector = 0, Index channel = 0) {
    return bytes_.data() + offset(vector, channel);
  }
  const std::byte* data(Index vector = 0, Index channel = 0) const {
    return bytes_.data() + offset(vector, channel);
  }
  double at(Index vector, Index channel) const { return load(dtype_, data(vector, channel)); }
  void set(Index vector, Index channel, double value) {
    store(dtype_, data(vector, channel), value);
  }

  bool operator==(const Tensor& other) const;

 private:
  friend class TensorBuilder;

  Index offset(Index vector, Index channel) const {
    return (vector * shape_.channels + channel) * size_of(dtype_);
  }

  DType dtype_ = DType::f32;
  Shape shape_;
  std::vector<std::byte> bytes_;
};

/// Puts a tensor together from its first element to its last, so that it need not be zeroed first.
class TensorBuilder {
 public:
  TensorBuilder(DType dtype, Shape shape);

  void append(const std::byte* first, Index bytes) {
    tensor_.bytes_.insert(tensor_.bytes_.end(), first, first + bytes);
  }
  Tensor finish() { return std::move(tensor_); }

 private:
  Tensor tensor_;
};

/// begin, begin + 1, ..., end - 1.
std::vector<Index> index_range(Index begin, Index end);

/// The given slices along `axis`, in the given order; repeats are allowed.
Tensor take(const Tensor& tensor, Dimension dimension, std::span<const Index> indices);

/// Fills all the heads of a token with NaN.
void blank_token(Tensor& tensor, Index token);

/// The two tensors must agree in dtype and in every other axis.
Tensor concatenate(const Tensor& first, const Tensor& second, Dimension dimension);

}  // namespace ropecheck
