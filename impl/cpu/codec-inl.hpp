// Between stored elements and the lanes that they are computed in. Highway's own conversions
// truncate bf16, and f16 too without F16C, so the rounding to nearest even is done here.
#if defined(ROPECHECK_CPU_CODEC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_CODEC_INL
#undef ROPECHECK_CPU_CODEC_INL
#else
#define ROPECHECK_CPU_CODEC_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Rotates a vector of planes. Every path goes through this, and so gives the same bits.
template <class Vector, class Real>
HWY_INLINE void turn(Vector& first, Vector& second, const Real* cosines, const Real* sines) {
  const auto cos = hn::LoadU(hn::ScalableTag<Real>(), cosines);
  const auto sin = hn::LoadU(hn::ScalableTag<Real>(), sines);
  const Vector x0 = first;
  first = hn::NegMulAdd(second, sin, hn::Mul(x0, cos));
  second = hn::MulAdd(x0, sin, hn::Mul(second, cos));
}

/// A rotation may scale each vector that it loads, by where the vector lies. This one does not.
struct Unscaled {
  template <class Vector>
  HWY_INLINE Vector operator()(Vector x, std::int64_t /*place*/) const {
    return x;
  }
};

/// One vector of stored planes. Under half pairing, partners are `gap` apart. `scale` is told 0 for
/// the planes' first channels and `gap` for their second.
template <class Codec, bool kInterleaved, class Scale = Unscaled>
HWY_INLINE void rotate_vector(const typename Codec::Stored* x, typename Codec::Stored* y,
                              std::int64_t gap, const typename Codec::Real* cosines,
                              const typename Codec::Real* sines, Scale scale = {}) {
  const typename Codec::Storeds storeds;
  hn::Vec<typename Codec::Storeds> first;
  hn::Vec<typename Codec::Storeds> second;
  if constexpr (kInterleaved) {
    hn::LoadInterleaved2(storeds, x, first, second);
  } else {
    first = hn::LoadU(storeds, x);
    second = hn::LoadU(storeds, x + gap);
  }
  auto x0 = scale(Codec::widen(first), 0);
  auto x1 = scale(Codec::widen(second), gap);
  turn(x0, x1, cosines, sines);
  first = Codec::narrow(x0);
  second = Codec::narrow(x1);
  if constexpr (kInterleaved) {
    hn::StoreInterleaved2(first, second, storeds, y);
  } else {
    hn::StoreU(first, storeds, y);
    hn::StoreU(second, storeds, y + gap);
  }
}

template <class T>
struct NativeCodec {
  using Stored = T;
  using Real = T;
  using Reals = hn::ScalableTag<T>;
  using Storeds = Reals;

  static HWY_INLINE hn::Vec<Reals> widen(hn::Vec<Reals> stored) { return stored; }
  static HWY_INLINE hn::Vec<Reals> narrow(hn::Vec<Reals> value) { return value; }
};

struct ShortCodec {
  using Stored = std::uint16_t;
  using Real = float;
  using Reals = hn::ScalableTag<float>;
  using Storeds = hn::Rebind<std::uint16_t, Reals>;
  using Words = hn::RebindToSigned<Reals>;

  static HWY_INLINE hn::Vec<Words> word(std::int32_t value) { return hn::Set(Words(), value); }
  static HWY_INLINE hn::Vec<Words> bits(hn::Vec<Reals> value) {
    return hn::BitCast(Words(), value);
  }
  static HWY_INLINE hn::Vec<Reals> real(hn::Vec<Words> value) {
    return hn::BitCast(Reals(), value);
  }

  /// Drops the low bits of a magnitude, to nearest even.
  template <int kDropped>
  static HWY_INLINE hn::Vec<Words> round_off(hn::Vec<Words> magnitude) {
    const auto odd = hn::And(hn::ShiftRight<kDropped>(magnitude), word(1));
    const auto under_half = word((1 << (kDropped - 1)) - 1);
    return hn::ShiftRight<kDropped>(hn::Add(hn::Add(magnitude, under_half), odd));
  }

  static HWY_INLINE hn::Vec<Storeds> with_sign(hn::Vec<Words> magnitude, hn::Vec<Reals> value) {
    const auto sign = hn::And(hn::ShiftRight<16>(bits(value)), word(0x8000));
    return hn::DemoteTo(Storeds(), hn::Or(magnitude, sign));
  }
};

struct Bf16Codec : ShortCodec {
  static HWY_INLINE hn::Vec<Reals> widen(hn::Vec<Storeds> stored) {
    return real(hn::ShiftLeft<16>(hn::PromoteTo(Words(), stored)));
  }

  static HWY_INLINE hn::Vec<Storeds> narrow(hn::Vec<Reals> value) {
    // Every NaN that arithmetic makes is quiet, so the clamp keeps it one and stops a carry.
    const auto magnitude = hn::Min(bits(hn::Abs(value)), word(0x7FC00000));
    return with_sign(round_off<16>(magnitude), value);
  }
};

struct F16Codec : ShortCodec {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
  using Halves = hn::Rebind<hwy::float16_t, Reals>;

  static HWY_INLINE hn::Vec<Reals> widen(hn::Vec<Storeds> stored) {
    return hn::PromoteTo(Reals(), hn::BitCast(Halves(), stored));
  }

  static HWY_INLINE hn::Vec<Storeds> narrow(hn::Vec<Reals> value) {
    return hn::BitCast(Storeds(), hn::DemoteTo(Halves(), value));
  }
#else
  static constexpr std::int32_t kRebias = (127 - 15) << 23;

  static HWY_INLINE hn::Vec<Reals> widen(hn::Vec<Storeds> stored) {
    const auto code = hn::PromoteTo(Words(), stored);
    const auto magnitude = hn::And(code, word(0x7FFF));
    const auto rebias =
        hn::IfThenElse(hn::Lt(magnitude, word(0x7C00)), word(kRebias), word(2 * kRebias));
    const auto normal = hn::Add(hn::ShiftLeft<13>(magnitude), rebias);
    const auto subnormal = hn::Mul(hn::ConvertTo(Reals(), magnitude), hn::Set(Reals(), 0x1p-24F));
    const auto value = hn::IfThenElse(hn::Lt(magnitude, word(0x400)), bits(subnormal), normal);
    return real(hn::Or(value, hn::ShiftLeft<16>(hn::Xor(code, magnitude))));
  }

  static HWY_INLINE hn::Vec<Storeds> narrow(hn::Vec<Reals> value) {
    const auto magnitude = bits(hn::Abs(value));
    const auto in_range = hn::Min(magnitude, bits(hn::Set(Reals(), 0x1p16F)));
    const auto normal = round_off<13>(hn::Sub(in_range, word(kRebias)));
    // At 0.5 an f32 has the spacing of an f16 subnormal, so the addition does the rounding.
    const auto half = hn::Set(Reals(), 0.5F);
    const auto subnormal = hn::Sub(bits(hn::Add(hn::Abs(value), half)), bits(half));
    const auto is_subnormal = hn::Lt(magnitude, bits(hn::Set(Reals(), 0x1p-14F)));
    const auto code = hn::IfThenElse(is_subnormal, subnormal, normal);
    return with_sign(hn::IfThenElse(hn::Gt(magnitude, word(0x7F800000)), word(0x7E00), code),
                     value);
  }
#endif
};

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
