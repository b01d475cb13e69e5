#include "impl/cpu/convert.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

namespace ropecheck::cpu {
namespace {

struct Encoding {
  unsigned fraction_bits;
  std::uint64_t bias;
  std::uint64_t overflow;  ///< The code for a magnitude beyond the type.
  std::uint64_t nan;       ///< All bits but the sign's.
};

constexpr Encoding kF16{10, 15, 0x7C00, 0x7FFF};
constexpr Encoding kBf16{7, 127, 0x7F80, 0x7FFF};
constexpr Encoding kE4m3{3, 7, 0x7E, 0x7F};
constexpr Encoding kE5m2{2, 15, 0x7B, 0x7F};

template <class Code>
Code encode(const Encoding& to, double value) {
  const double magnitude = std::min(std::fabs(value), 0x1p129);
  const std::uint64_t lowest = 1024 - to.bias;
  const std::uint64_t exponent = std::max(std::bit_cast<std::uint64_t>(magnitude) >> 52U, lowest);
  // A double of this size has the target's spacing, so the addition does the rounding.
  const std::uint64_t magic = (exponent + 52 - to.fraction_bits) << 52U;
  const std::uint64_t units =
      std::bit_cast<std::uint64_t>(magnitude + std::bit_cast<double>(magic)) - magic;
  const std::uint64_t code =
      std::min(((exponent - lowest) << to.fraction_bits) + units, to.overflow);
  return static_cast<Code>((std::isnan(value) ? to.nan : code) +
                           (std::signbit(value) ? to.nan + 1 : 0));
}

float from_f16(std::uint16_t code) {
  const std::uint32_t shifted = (code & 0x7FFFU) << 13U;
  const float magnitude = (code & 0x7C00U) == 0x7C00U ? std::bit_cast<float>(shifted | 0x7F800000U)
                                                      : std::bit_cast<float>(shifted) * 0x1p112F;
  return code >= 0x8000U ? -magnitude : magnitude;
}

}  // namespace

template <class Real>
void widen(Element element, const void* source, Index step, std::span<Real> values) {
  const auto each = [&]<class Stored>(Stored, auto decode) {
    for (Index i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<Real>(decode(static_cast<const Stored*>(source)[i * step]));
  };
  if (element == Element::f64) return each(0.0, std::identity{});
  if (element == Element::f32) return each(0.0F, std::identity{});
  if (element == Element::f16) return each(std::uint16_t{}, from_f16);
  each(std::uint16_t{}, [](std::uint32_t code) { return std::bit_cast<float>(code << 16U); });
}

template <class Real>
void narrow(Element element, std::span<const Real> values, Real scale, void* destination,
            Index step) {
  const auto each = [&](auto convert) {
    for (Index i = 0; i < std::ssize(values); ++i)
      static_cast<decltype(convert(0))*>(destination)[i * step] = convert(values[i] * scale);
  };
  switch (element) {
    case Element::f64:
      return each([](Real value) { return static_cast<double>(value); });
    case Element::f32:
      return each([](Real value) { return static_cast<float>(value); });
    case Element::f16:
      return each([](Real value) { return encode<std::uint16_t>(kF16, value); });
    case Element::bf16:
      return each([](Real value) { return encode<std::uint16_t>(kBf16, value); });
    case Element::e4m3:
      return each([](Real value) { return encode<std::uint8_t>(kE4m3, value); });
    case Element::e5m2:
      return each([](Real value) { return encode<std::uint8_t>(kE5m2, value); });
  }
}

template void widen(Element, const void*, Index, std::span<float>);
template void widen(Element, const void*, Index, std::span<double>);
template void narrow(Element, std::span<const float>, float, void*, Index);
template void narrow(Element, std::span<const double>, double, void*, Index);

}  // namespace ropecheck::cpu
