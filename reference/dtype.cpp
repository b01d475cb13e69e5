#include "reference/dtype.hpp"

#include <algorithm>
#include <cmath>

#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

constexpr int kDoubleBias = 1023;
constexpr int kDoubleFractionBits = 52;

/// For exponents in the normal range of double.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kDoubleBias)
                               << kDoubleFractionBits);
}

template <DType kType>
std::uint16_t encode(double value) {
  constexpr Format format = format_of(kType);
  const int fraction_bits = format.digits - 1;
  // e4m3 overflows to its one NaN.
  const std::uint64_t infinity = kType == DType::e4m3
                                     ? 0x7F
                                     : static_cast<std::uint64_t>(2 * format.max_exponent + 1)
                                           << fraction_bits;
  const double magnitude = std::fabs(value);

  std::uint64_t code = 0;
  if (std::isnan(value)) {
    code = infinity | std::uint64_t{1} << (fraction_bits - 1);
  } else if (magnitude < smallest_normal(kType)) {
    code = static_cast<std::uint64_t>(std::nearbyint(magnitude / smallest_subnormal(kType)));
  } else {
    // A carry out of the fraction steps the exponent, up to infinity.
    const int dropped = kDoubleFractionBits - fraction_bits;
    const auto bits = std::bit_cast<std::uint64_t>(magnitude);
    const std::uint64_t under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
    const std::uint64_t rounded = (bits + under_half + (bits >> dropped & 1U)) >> dropped;
    const auto rebias = static_cast<std::uint64_t>(kDoubleBias - format.max_exponent);
    code = std::min(rounded - (rebias << fraction_bits), infinity);
  }
  return static_cast<std::uint16_t>(code |
                                    (std::signbit(value) ? 1U << (8U * format.bytes - 1) : 0U));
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

void store_all(DType dtype, std::byte* destination, std::span<const double> values) {
  const auto store_each = [&](auto convert) {
    for (std::size_t i = 0; i < values.size(); ++i)
      store_as(destination + i * sizeof convert(0), convert(values[i]));
  };
  if (dtype == DType::f64) return store_each([](double value) { return value; });
  if (dtype == DType::f32)
    return store_each([](double value) { return static_cast<float>(value); });
  if (dtype == DType::f16)
    return store_each([](double value) { return encode<DType::f16>(value); });
  if (dtype == DType::bf16)
    return store_each([](double value) { return encode<DType::bf16>(value); });
  store_each(
      [dtype](double value) { return static_cast<std::uint8_t>(encode_narrow(dtype, value)); });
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
