// Tensors in files: NumPy's .npy and .npz, and safetensors. Every reader throws InputError.
#pragma once

#include <map>

#include "harness/memory/frame.hpp"

namespace ropecheck {

constexpr Index kArrayElementLimit = Index{1} << 26;
constexpr std::size_t kArrayFileLimit = std::size_t{1} << 30U;
constexpr std::size_t kArrayRankLimit = 8;

/// Dense, little-endian, and with the last axis innermost.
struct Array {
  ElementType element = ElementType::f32;
  std::vector<Index> shape;
  std::string bytes;

  bool operator==(const Array&) const = default;
};

/// The number of elements. Refuses a shape past the limits.
Index checked_count(std::span<const Index> shape);

/// `strides` says, in elements, where each axis of `shape` lies in `array`.
Array gathered(const Array& array, std::vector<Index> shape, std::span<const Index> strides);

/// Which of a file's tensors is meant: the one that is named, or else the only one.
std::string chosen_tensor(std::span<const std::string> names,
                          const std::optional<std::string>& name);

Array parse_npy(std::string_view contents);
Array parse_npz(std::string_view contents, const std::optional<std::string>& name);
Array parse_safetensors(std::string_view contents, const std::optional<std::string>& name);
std::string format_safetensors(const std::map<std::string, Array>& arrays);

/// FILE.npy, FILE.npz or FILE.safetensors. The last two may be followed by :NAME.
Array load_array(const std::string& source);

}  // namespace ropecheck
