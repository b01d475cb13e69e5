#include "impl/cpu/convert.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl/cpu/convert.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// Plain loops without branches, which the compiler vectorises for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {

struct Encoding {
  unsigned fraction_bits;
  std::int64_t bias;
  std::int64_t overflow;  ///< The code for a magnitude beyond the type.
  std::int64_t nan;       ///< All bits but the sign's.
};

constexpr Encoding kF16{10, 15, 0x7C00, 0x7FFF};
constexpr Encoding kBf16{7, 127, 0x7F80, 0x7FFF};
constexpr Encoding kE4m3{3, 7, 0x7E, 0x7F};
constexpr Encoding kE5m2{2, 15, 0x7B, 0x7F};

HWY_INLINE std::int64_t bits_of(double value) { return std::bit_cast<std::int64_t>(value); }

template <class Code, const Encoding& kTo>
HWY_INLINE Code encode(double value) {
  const std::int64_t unclamped = bits_of(std::fabs(value));
  const std::int64_t magnitude = HWY_MIN(unclamped, bits_of(0x1p129));
  const std::int64_t lowest = 1024 - kTo.bias;
  const std::int64_t exponent = HWY_MAX(magnitude >> 52, lowest);
  // A double of this size has the target's spacing, so the addition does the rounding.
  const std::int64_t magic = (exponent + 52 - kTo.fraction_bits) << 52;
  const std::int64_t units =
      bits_of(std::bit_cast<double>(magnitude) + std::bit_cast<double>(magic)) - magic;
  const std::int64_t code =
      HWY_MIN(((exponent - lowest) << kTo.fraction_bits) + units, kTo.overflow);
  const std::int64_t nan = unclamped > bits_of(HUGE_VAL) ? kTo.nan : 0;
  return static_cast<Code>(code | nan | (bits_of(value) < 0 ? kTo.nan + 1 : 0));
}

HWY_INLINE float from_f16(std::uint16_t code) {
  const std::uint32_t magnitude = code & 0x7FFFU;
  const auto subnormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const std::uint32_t normal =
      (magnitude << 13U) + (magnitude < 0x7C00U ? 112U << 23U : 224U << 23U);
  const std::uint32_t is_subnormal = magnitude < 0x400U ? ~0U : 0U;
  return std::bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                              (code ^ magnitude) << 16U);
}

HWY_INLINE float from_bf16(std::uint16_t code) {
  return std::bit_cast<float>(std::uint32_t{code} << 16U);
}

template <class To, class From>
HWY_INLINE To cast(From value) {
  return static_cast<To>(value);
}

template <class Stored, auto kDecode, class Real>
HWY_INLINE void widen_each(const void* source, Index step, std::span<Real> values) {
  const auto* HWY_RESTRICT from = static_cast<const Stored*>(source);
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = static_cast<Real>(kDecode(from[i * step]));
}

template <class Real>
HWY_INLINE void widen_any(Element element, const void* source, Index step, std::span<Real> values) {
  if (element == Element::f64) return widen_each<double, cast<Real, double>>(source, step, values);
  if (element == Element::f32) return widen_each<float, cast<Real, float>>(source, step, values);
  if (element == Element::f16) return widen_each<std::uint16_t, from_f16>(source, step, values);
  widen_each<std::uint16_t, from_bf16>(source, step, values);
}

template <auto kEncode, class Real>
HWY_INLINE void narrow_each(std::span<const Real> values, Real scale, void* destination,
                            Index step) {
  auto* HWY_RESTRICT to = static_cast<decltype(kEncode(0))*>(destination);
  for (Index i = 0; i < std::ssize(values); ++i) to[i * step] = kEncode(values[i] * scale);
}

template <class Real>
HWY_INLINE void narrow_any(Element element, std::span<const Real> values, Real scale, void* to,
                           Index step) {
  switch (element) {
    case Element::f64:
      return narrow_each<cast<double, Real>>(values, scale, to, step);
    case Element::f32:
      return narrow_each<cast<float, Real>>(values, scale, to, step);
    case Element::f16:
      return narrow_each<encode<std::uint16_t, kF16>>(values, scale, to, step);
    case Element::bf16:
      return narrow_each<encode<std::uint16_t, kBf16>>(values, scale, to, step);
    case Element::e4m3:
      return narrow_each<encode<std::uint8_t, kE4m3>>(values, scale, to, step);
    case Element::e5m2:
      return narrow_each<encode<std::uint8_t, kE5m2>>(values, scale, to, step);
  }
}

void widen_to_floats(Element element, const void* source, Index step, std::span<float> values) {
  widen_any(element, source, step, values);
}

void widen_to_doubles(Element element, const void* source, Index step, std::span<double> values) {
  widen_any(element, source, step, values);
}

void narrow_floats(Element element, std::span<const float> values, float scale, void* to,
                   Index step) {
  narrow_any(element, values, scale, to, step);
}

void narrow_doubles(Element element, std::span<const double> values, double scale, void* to,
                    Index step) {
  narrow_any(element, values, scale, to, step);
}

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ropecheck::cpu {

HWY_EXPORT(widen_to_floats);
HWY_EXPORT(widen_to_doubles);
HWY_EXPORT(narrow_floats);
HWY_EXPORT(narrow_doubles);

void widen(Element element, const void* source, Index step, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(widen_to_floats)(element, source, step, values);
}

void widen(Element element, const void* source, Index step, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(widen_to_doubles)(element, source, step, values);
}

void narrow(Element element, std::span<const float> values, float scale, void* destination,
            Index step) {
  HWY_DYNAMIC_DISPATCH(narrow_floats)(element, values, scale, destination, step);
}

void narrow(Element element, std::span<const double> values, double scale, void* destination,
            Index step) {
  HWY_DYNAMIC_DISPATCH(narrow_doubles)(element, values, scale, destination, step);
}

}  // namespace ropecheck::cpu
#endif
