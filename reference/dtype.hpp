// The floating-point formats, with round-to-nearest-even conversions and gradual underflow.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "reference/names.hpp"

namespace ropecheck {

/// The 8-bit types are OCP's, and serve only as outputs. e4m3 has no infinity.
NAMED_ENUM(DType, f64, f32, f16, bf16, e4m3, e5m2);
inline constexpr std::array kInputTypes{DType::f64, DType::f32, DType::f16, DType::bf16};

/// Without repeats. Throws InputError for a name that is not among those.
std::vector<DType> parse_input_types(std::span<const std::string> texts);

struct Format {
  int bytes;
  int digits;        ///< Significand bits, the implicit one included.
  int max_exponent;  ///< The bias. Of the largest binade, except in e4m3.
};

inline constexpr std::array<Format, 6> kFormats{
    {{8, 53, 1023}, {4, 24, 127}, {2, 11, 15}, {2, 8, 127}, {1, 4, 7}, {1, 3, 15}}};

constexpr const Format& format_of(DType dtype) { return kFormats[static_cast<std::size_t>(dtype)]; }

constexpr int size_of(DType dtype) { return format_of(dtype).bytes; }

/// Whether every value of `narrow` is a value of `wide`. Neither of f16 and bf16 holds the other.
constexpr bool holds(DType wide, DType narrow) {
  return format_of(wide).digits >= format_of(narrow).digits &&
         format_of(wide).max_exponent >= format_of(narrow).max_exponent;
}

constexpr int kDoubleBias = 1023;
constexpr int kDoubleFractionBits = 52;

/// For exponents in the normal range of double.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kDoubleBias)
                               << kDoubleFractionBits);
}

/// u: the largest relative error of one rounding in the normal range.
double unit_roundoff(DType dtype);
double largest_finite(DType dtype);
double smallest_normal(DType dtype);
double smallest_subnormal(DType dtype);

inline float decode_bf16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16U);
}

inline float decode_f16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7FFFU;
  const std::uint32_t rebias = magnitude >= 0x7C00U ? 255U - 31U : 127U - 15U;
  const auto subnormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  // A mask and not a branch, so that loops over this are vectorised.
  const std::uint32_t small = magnitude < 0x400U ? ~0U : 0U;
  const std::uint32_t normal = (magnitude << 13U) + (rebias << 23U);
  return std::bit_cast<float>((subnormal & small) | (normal & ~small) | (bits & 0x8000U) << 16U);
}

inline float decode_fp8(DType dtype, std::uint8_t bits) {
  if (dtype == DType::e5m2) return decode_f16(static_cast<std::uint16_t>(bits << 8U));
  if ((bits & 0x7FU) == 0x7FU) return std::numeric_limits<float>::quiet_NaN();
  return 256 * decode_f16(static_cast<std::uint16_t>((bits & 0x80U) << 8U | (bits & 0x7FU) << 7U));
}

/// Rounds once, straight from double, to the bits of a type of 16 bits or fewer.
std::uint16_t encode_narrow(DType dtype, double value);

template <class T>
T load_as(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void store_as(std::byte* destination, T value) {
  std::memcpy(destination, &value, sizeof value);
}

[[gnu::always_inline]] inline double load(DType dtype, const std::byte* source) {
  if (dtype == DType::f64) return load_as<double>(source);
  if (dtype == DType::f32) return load_as<float>(source);
  if (size_of(dtype) == 1) return decode_fp8(dtype, load_as<std::uint8_t>(source));
  const auto bits = load_as<std::uint16_t>(source);
  return dtype == DType::f16 ? decode_f16(bits) : decode_bf16(bits);
}

inline void store(DType dtype, std::byte* destination, double value) {
  if (dtype == DType::f64) return store_as(destination, value);
  if (dtype == DType::f32) return store_as(destination, static_cast<float>(value));
  const std::uint16_t bits = encode_narrow(dtype, value);
  size_of(dtype) == 2 ? store_as(destination, bits)
                      : store_as(destination, static_cast<std::uint8_t>(bits));
}

void store_all(DType dtype, std::byte* destination, std::span<const double> values);

void load_all(DType dtype, const std::byte* source, std::span<double> values);

double round_to(DType dtype, double value);

/// Bit equality, except that all NaNs are equal: hardware does not agree on payloads.
inline bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) || (a != a && b != b);
}

}  // namespace ropecheck
