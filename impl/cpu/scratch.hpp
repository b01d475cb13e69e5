#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace ropecheck::cpu {

/// Zeroed numbers that start on a cache line, so that no vector of them straddles two. Those of a
/// usual head are on the stack: allocating them would take longer than a decode step.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t size) : size_(size) {
    if (size > near_.size()) far_ = hwy::AllocateAligned<T>(size);
    if (size > near_.size() && !far_) throw std::bad_alloc();
    data_ = far_ ? far_.get() : near_.data();
    std::fill_n(data_, size, T{});
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::size_t size() const { return size_; }
  T* data() const { return data_; }
  T& operator[](std::size_t i) const { return data_[i]; }

 private:
  alignas(64) std::array<T, 512> near_;
  hwy::AlignedFreeUniquePtr<T[]> far_;  // NOLINT(modernize-avoid-c-arrays): Highway's type.
  T* data_;
  std::size_t size_;
};

}  // namespace ropecheck::cpu
