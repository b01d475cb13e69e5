// Where each element of a paged cache lies, and what a cache holds before a call.
#pragma once

#include "harness/features/fused.hpp"

namespace ropecheck {

/// A cache's memory is a Tensor of `span()` channels.
struct CacheGeometry {
  CacheLayout layout = CacheLayout::nhd;
  bool holds_values = false;  ///< Tiled layouts have another shape for V.
  DType dtype = DType::f32;
  Index blocks = 1;
  Index block_size = 1;
  Index heads = 1;
  Index channels = 1;
  Index gap = 0;  ///< Elements between two blocks.

  Index slots() const { return blocks * block_size; }
  Index block_stride() const { return block_size * heads * channels + gap; }
  Index span() const { return blocks * block_stride() - gap; }
  std::vector<Index> shape() const;
  std::vector<Index> strides() const;

  /// Finite numbers that differ from their neighbours, so that any write shows.
  Tensor initial_memory() const;
  /// [batch, tokens, heads, channels]. A token whose slot is outside the cache is NaN.
  Tensor gather(const Tensor& memory, std::span<const Index> slots, Index batch,
                Index tokens) const;
  /// A slot that has changed and is not among these, or -1 for a gap between blocks.
  std::optional<Index> stray_write(const Tensor& memory, std::span<const Index> slots) const;

 private:
  Index tile() const;
  Index offset(Index slot, Index head, Index channel) const;
  /// Calls `visit(offset, element of the token, count)` for each stretch of adjacent elements.
  void for_each_run(Index slot, const std::function<void(Index, Index, Index)>& visit) const;
};

}  // namespace ropecheck
