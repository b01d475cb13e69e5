#include "reference/dtype.hpp"

#include <algorithm>
#include <cmath>

#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

/// Without a branch, so that loops over it are vectorised.
template <DType kType>
[[gnu::always_inline]] inline std::uint16_t encode(double value) {
  constexpr Format format = format_of(kType);
  constexpr int fraction_bits = format.digits - 1;
  // e4m3 overflows to its one NaN.
  constexpr std::int64_t infinity =
      kType == DType::e4m3 ? 0x7F : std::int64_t{2 * format.max_exponent + 1} << fraction_bits;
  constexpr auto bits_of = [](double x) { return std::bit_cast<std::int64_t>(x); };
  const std::int64_t bits = bits_of(std::fabs(value));

  // A double of this size has the spacing of the type's subnormals, so the sum does the rounding.
  constexpr int lowest = 1 - format.max_exponent;
  constexpr double spacer = power_of_two(lowest - fraction_bits + kDoubleFractionBits);
  const std::int64_t subnormal = bits_of(std::fabs(value) + spacer) - bits_of(spacer);

  // A carry out of the fraction steps the exponent, up to infinity.
  constexpr int dropped = kDoubleFractionBits - fraction_bits;
  constexpr std::uint64_t under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const auto rounded =
      static_cast<std::int64_t>((bits + under_half + (bits >> dropped & 1)) >> dropped);
  const std::int64_t normal =
      rounded - (std::int64_t{kDoubleBias - format.max_exponent} << fraction_bits);

  const std::int64_t is_small = bits < bits_of(power_of_two(lowest)) ? -1 : 0;
  const std::int64_t is_nan = bits > bits_of(std::numeric_limits<double>::infinity()) ? -1 : 0;
  const std::int64_t code = (subnormal & is_small) |
                            ((normal < infinity ? normal : infinity) & ~is_small) |
                            (is_nan & 1 << (fraction_bits - 1));
  return static_cast<std::uint16_t>(code | std::bit_cast<std::uint64_t>(value) >>
                                               63U << (8U * format.bytes - 1));
}

}  // namespace

std::vector<DType> parse_input_types(std::span<const std::string> texts) {
  std::vector<DType> dtypes;
  for (const std::string& text : texts) {
    const auto dtype = parse_name<DType>(text, "dtype");
    if (std::ranges::count(kInputTypes, dtype) == 0)
      throw InputError(text + " serves only as an output");
    if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
  }
  return dtypes;
}

double unit_roundoff(DType dtype) { return power_of_two(-format_of(dtype).digits); }

double largest_finite(DType dtype) {
  if (dtype == DType::e4m3) return 448;
  return (2 - 2 * unit_roundoff(dtype)) * power_of_two(format_of(dtype).max_exponent);
}

double smallest_normal(DType dtype) { return power_of_two(1 - format_of(dtype).max_exponent); }

double smallest_subnormal(DType dtype) { return smallest_normal(dtype) * 2 * unit_roundoff(dtype); }

std::uint16_t encode_narrow(DType dtype, double value) {
  if (dtype == DType::e4m3) return encode<DType::e4m3>(value);
  if (dtype == DType::e5m2) return encode<DType::e5m2>(value);
  return dtype == DType::f16 ? encode<DType::f16>(value) : encode<DType::bf16>(value);
}

ROPECHECK_CLONES void store_each(DType dtype, std::byte* __restrict destination,
                                 const double* values, std::size_t count) {
  if (dtype == DType::f32) {
    for (std::size_t i = 0; i < count; ++i)
      store_as(destination + 4 * i, static_cast<float>(values[i]));
  } else if (dtype == DType::f16) {
    for (std::size_t i = 0; i < count; ++i)
      store_as(destination + 2 * i, encode<DType::f16>(values[i]));
  } else if (dtype == DType::bf16) {
    for (std::size_t i = 0; i < count; ++i)
      store_as(destination + 2 * i, encode<DType::bf16>(values[i]));
  } else if (dtype == DType::f64) {
    for (std::size_t i = 0; i < count; ++i) store_as(destination + 8 * i, values[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) store(dtype, destination + i, values[i]);
  }
}

void store_all(DType dtype, std::byte* destination, std::span<const double> values) {
  store_each(dtype, destination, values.data(), values.size());
}

ROPECHECK_CLONES void load_each(DType dtype, const std::byte* source, double* __restrict values,
                                std::size_t count) {
  const auto bits = [source](std::size_t i) { return load_as<std::uint16_t>(source + 2 * i); };
  if (dtype == DType::f32) {
    for (std::size_t i = 0; i < count; ++i) values[i] = load_as<float>(source + 4 * i);
  } else if (dtype == DType::f16) {
    for (std::size_t i = 0; i < count; ++i) values[i] = decode_f16(bits(i));
  } else if (dtype == DType::bf16) {
    for (std::size_t i = 0; i < count; ++i) values[i] = decode_bf16(bits(i));
  } else if (dtype == DType::f64) {
    for (std::size_t i = 0; i < count; ++i) values[i] = load_as<double>(source + 8 * i);
  } else {
    for (std::size_t i = 0; i < count; ++i) values[i] = load(dtype, source + i * size_of(dtype));
  }
}

void load_all(DType dtype, const std::byte* source, std::span<double> values) {
  load_each(dtype, source, values.data(), values.size());
}

double round_to(DType dtype, double value) {
  std::array<std::byte, sizeof(double)> element{};
  store(dtype, element.data(), value);
  return load(dtype, element.data());
}

}  // namespace ropecheck
