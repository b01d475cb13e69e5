// The usual case, at the speed of memory: adjacent channels, in whole vectors. It gives the same
// bits as the general path.
#if defined(ROPECHECK_CPU_DENSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_DENSE_INL
#undef ROPECHECK_CPU_DENSE_INL
#else
#define ROPECHECK_CPU_DENSE_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "impl/cpu/codec-inl.hpp"
#include "impl/cpu/rope.hpp"
#include "impl/cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

enum class Access { read, write };

/// Each cache line of so many bytes, which start `ahead` of `first`. A line must be fetched before
/// it can be written too.
template <Access kAccess>
HWY_INLINE void prefetch(const void* first, Index bytes, Index ahead = 0) {
  for (Index line = 0; line < bytes; line += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(first) + ahead + line, static_cast<int>(kAccess));
}

#if HWY_TARGET != HWY_SCALAR

/// Rotates kStep planes at a time. bf16 is taken in 32-bit words, whose halves widen with one
/// instruction each and never cross lanes.
template <class Codec, bool kInterleaved>
class Dense {
 public:
  using Stored = typename Codec::Stored;
  using Real = typename Codec::Real;

  static Index step() { return lanes() * (kInWords && !kInterleaved ? 2 : 1); }

  explicit Dense(Index planes) : planes_(planes), arranged_(kArranges ? 4 * planes : 0) {}

  /// Puts cos and sin in the order in which the elements are loaded.
  HWY_INLINE void prepare(const Real* cos, const Real* sin) {
    cos_ = kArranges ? arranged_.data() : cos;
    sin_ = kArranges ? arranged_.data() + 2 * planes_ : sin;
    Real* cosines = arranged_.data();
    Real* sines = cosines + (kArranges ? 2 * planes_ : 0);
    const Index planes = planes_;
    for (Index i = 0; i < planes && kArranges; i += step()) {
      if constexpr (kInWords) {
        evens_then_odds(cos + i, cosines + i);
        evens_then_odds(sin + i, sines + i);
      } else {
        const auto c = hn::LoadU(Reals(), cos + i);
        const auto s = hn::LoadU(Reals(), sin + i);
        hn::StoreInterleaved2(c, c, Reals(), cosines + 2 * i);
        hn::StoreInterleaved2(hn::Neg(s), s, Reals(), sines + 2 * i);
      }
    }
  }

  /// Puts a number for each rotated channel in the order in which the elements are loaded.
  void arrange(Real* by_channel) const {
    for (Index c = 0; c < 2 * planes_ && kInWords; c += 2 * lanes())
      evens_then_odds(by_channel + c, by_channel + c);
  }

  /// With kStreams, the output goes past the cache, and each head must start on a cache line.
  /// `scale` is applied to each vector as it is loaded, and is told its place in the arranged
  /// order.
  template <bool kStreams, class Scale = Unscaled>
  HWY_INLINE void rotate(const Stored* x, Index x_stride, Stored* y, Index y_stride, Index heads,
                         Scale scale = {}) const {
    const Index planes = planes_;
    const Real* cos = cos_;
    const Real* sin = sin_;
    for (Index head = 0; head < heads; ++head, x += x_stride, y += y_stride) {
      for (Index i = 0; i < planes; i += step()) {
        const Index bytes = 2 * step() * Index{sizeof(Stored)};
        prefetch<Access::read>(x + 2 * i, bytes, kPrefetchBytes);
        if constexpr (!kStreams) prefetch<Access::write>(y + 2 * i, bytes, kPrefetchBytes);
        if constexpr (kInWords) {
          rotate_words<kStreams>(x, y, i, planes, cos, sin, scale);
        } else {
          rotate_lanes<kStreams>(x, y, i, planes, cos, sin, scale);
        }
      }
    }
  }

  template <class Scale>
  HWY_INLINE void rotate_scaled(const Stored* x, Stored* y, Scale scale) const {
    rotate<false>(x, 0, y, 0, 1, scale);
  }

 private:
  using Reals = typename Codec::Reals;
  using Vector = hn::Vec<Reals>;
  using Words = hn::RebindToUnsigned<Reals>;
  static constexpr bool kInWords = std::is_same_v<Codec, Bf16Codec>;
  static constexpr bool kArranges = kInWords != kInterleaved;
  /// The hardware's own prefetch stops at each page.
  static constexpr Index kPrefetchBytes = 2048;

  static Index lanes() { return static_cast<Index>(hn::Lanes(Reals())); }

  static HWY_INLINE void evens_then_odds(const Real* from, Real* to) {
    const auto low = hn::LoadU(Reals(), from);
    const auto high = hn::LoadU(Reals(), from + lanes());
    hn::StoreU(hn::ConcatEven(Reals(), high, low), Reals(), to);
    hn::StoreU(hn::ConcatOdd(Reals(), high, low), Reals(), to + lanes());
  }

  template <bool kStreams, class Tag>
  static HWY_INLINE void put(hn::Vec<Tag> value, Tag tag, Stored* y) {
    auto* destination = reinterpret_cast<hn::TFromD<Tag>*>(y);
    if constexpr (kStreams && hn::MaxLanes(Tag()) * sizeof *destination >= 16) {
      hn::Stream(value, tag, destination);
    } else {
      hn::StoreU(value, tag, destination);
    }
  }

  template <bool kStreams, class Scale>
  static HWY_INLINE void rotate_lanes(const Stored* x, Stored* y, Index i, Index planes,
                                      const Real* cos, const Real* sin, Scale scale) {
    const typename Codec::Storeds storeds;
    const Index first = kInterleaved ? 2 * i : i;
    const Index second = kInterleaved ? first + lanes() : i + planes;
    Vector a = scale(Codec::widen(hn::LoadU(storeds, x + first)), first);
    Vector b = scale(Codec::widen(hn::LoadU(storeds, x + second)), second);
    if constexpr (kInterleaved) {
      a = hn::MulAdd(hn::Reverse2(Reals(), a), hn::LoadU(Reals(), sin + first),
                     hn::Mul(a, hn::LoadU(Reals(), cos + first)));
      b = hn::MulAdd(hn::Reverse2(Reals(), b), hn::LoadU(Reals(), sin + second),
                     hn::Mul(b, hn::LoadU(Reals(), cos + second)));
    } else {
      turn(a, b, cos + i, sin + i);
    }
    put<kStreams>(Codec::narrow(a), storeds, y + first);
    put<kStreams>(Codec::narrow(b), storeds, y + second);
  }

  template <class Scale>
  static HWY_INLINE void split(const Stored* x, Index channel, Scale scale, Vector& even,
                               Vector& odd) {
    const auto words =
        hn::BitCast(Words(), hn::LoadU(hn::Repartition<Stored, Reals>(), x + channel));
    even = scale(hn::BitCast(Reals(), hn::ShiftLeft<16>(words)), channel);
    odd = scale(hn::BitCast(Reals(), hn::And(words, hn::Set(Words(), 0xFFFF0000U))),
                channel + lanes());
  }

  /// To nearest even, in 16-bit lanes. A NaN here has no bits in its low half, so it stays one.
  template <bool kStreams>
  static HWY_INLINE void join(Vector even, Vector odd, Stored* y) {
    const hn::Repartition<Stored, Reals> halves;
    const auto in_halves = [halves](auto value) { return hn::BitCast(halves, value); };
    const auto kept =
        hn::OddEven(in_halves(odd), in_halves(hn::ShiftRight<16>(hn::BitCast(Words(), even))));
    const auto dropped =
        hn::OddEven(in_halves(hn::ShiftLeft<16>(hn::BitCast(Words(), odd))), in_halves(even));
    // Bit 15 of (dropped + (kept & 1) + 0x7FFF) / 2 is the carry.
    const auto sum = hn::AverageRound(hn::Or(dropped, hn::And(kept, hn::Set(halves, 1))),
                                      hn::Set(halves, 0x7FFE));
    put<kStreams>(hn::Add(kept, hn::ShiftRight<15>(sum)), halves, y);
  }

  template <bool kStreams, class Scale>
  static HWY_INLINE void rotate_words(const Stored* x, Stored* y, Index i, Index planes,
                                      const Real* cos, const Real* sin, Scale scale) {
    Vector even;
    Vector odd;
    const Index first = kInterleaved ? 2 * i : i;
    split(x, first, scale, even, odd);
    if constexpr (kInterleaved) {
      turn(even, odd, cos + i, sin + i);
    } else {
      Vector even_partner;
      Vector odd_partner;
      split(x, i + planes, scale, even_partner, odd_partner);
      turn(even, even_partner, cos + i, sin + i);
      turn(odd, odd_partner, cos + i + lanes(), sin + i + lanes());
      join<kStreams>(even_partner, odd_partner, y + i + planes);
    }
    join<kStreams>(even, odd, y + first);
  }

  Index planes_;
  Scratch<Real> arranged_;
  const Real* cos_ = nullptr;
  const Real* sin_ = nullptr;
};

#endif

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
