// cos and sin of every plane at one position. The phase is position * step in wrapping integers,
// which reduces the angle exactly; what is left, within an eighth of a turn, takes a polynomial.
#if defined(ROPECHECK_CPU_TURNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_TURNS_INL
#undef ROPECHECK_CPU_TURNS_INL
#else
#define ROPECHECK_CPU_TURNS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "impl/cpu/convert.hpp"
#include "impl/cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
class Turns {
 public:
  explicit Turns(const Rotation& rotation)
      : rotation_(rotation),
        phases_(hwy::RoundUpTo(rotation.planes, hn::Lanes(Reals()))),
        gains_(phases_.size()),
        cos_(phases_.size()),
        sin_(phases_.size()),
        halves_(has_narrow_phases(rotation) ? 3 * phases_.size() : 0) {
    std::fill_n(gains_.data(), gains_.size(), static_cast<Real>(rotation.gain));
    for (Index i = 0; i < rotation.planes && halves_.size() != 0; ++i) {
      halves_[i] = static_cast<std::uint32_t>(rotation.steps[i].step_high);
      halves_[phases_.size() + i] = static_cast<std::uint32_t>(rotation.steps[i].step_high >> 32U);
    }
  }

  /// Padded to whole vectors.
  const Real* cos() const { return cos_.data(); }
  const Real* sin() const { return sin_.data(); }

  /// `positions` points at the token's first axis.
  void compute(const Index* positions, bool for_keys) {
    const Index sign = rotation_.inverse == rotation_.reversed ? 1 : -1;
    if (rotation_.steps == nullptr) return look_up(*positions, sign);
    // The exponent's error is multiplied by its size, so it is formed in a wider type.
    using Wide = std::conditional_t<kBits == 32, double, long double>;
    const Index steps = (*positions - rotation_.center) * (for_keys ? -1 : 1);
    for (std::size_t i = 0; i < rotation_.decays.size(); ++i) {
      gains_[i] = static_cast<Real>(rotation_.gain *
                                    std::exp(static_cast<Wide>(rotation_.decays[i] * steps)));
    }
    if constexpr (kBits == 32) {
      if (halves_.size() != 0) return compute_narrow(sign * *positions);
    }
    compute_phases(positions, sign);
    const Arrays arrays = this->arrays();
    for (std::size_t i = 0; i < arrays.size; i += hn::Lanes(Reals()))
      compute_vector(hn::Load(Words(), phases_.data() + i), arrays, i);
  }

 private:
  using Reals = hn::ScalableTag<Real>;
  using Words = hn::RebindToUnsigned<Reals>;
  using Word = hn::TFromD<Words>;
  static constexpr int kBits = 8 * sizeof(Real);
  /// With this many Taylor terms, the first one left out is below u / 16 at pi / 4.
  static constexpr int kTerms = kBits == 32 ? 6 : 9;

  /// A copy of the pointers, which a store through them could otherwise change.
  struct Arrays {
    std::size_t size;
    const Real* gains;
    Real* cos;
    Real* sin;
  };
  HWY_INLINE Arrays arrays() const {
    return {phases_.size(), gains_.data(), cos_.data(), sin_.data()};
  }

  static bool has_narrow_phases(const Rotation& rotation) {
    return kBits == 32 && rotation.steps != nullptr &&
           std::all_of(rotation.steps, rotation.steps + rotation.planes,
                       [](const ropecheck_plane& plane) { return plane.axis == 0; });
  }

  void look_up(Index position, Index sign) {
    const auto [element, cos, sin] = rotation_.table;
    const Index offset = position * rotation_.planes * size_of(element);
    widen(element, static_cast<const std::byte*>(cos) + offset, 1,
          std::span(cos_.data(), rotation_.planes));
    widen(element, static_cast<const std::byte*>(sin) + offset, 1,
          std::span(sin_.data(), rotation_.planes));
    const Arrays arrays = this->arrays();
    const Reals reals;
    // A NaN's payload could carry into its exponent when it is rounded to bf16.
    const auto nan = hn::Set(reals, std::numeric_limits<Real>::quiet_NaN());
    for (std::size_t i = 0; i < arrays.size; i += hn::Lanes(reals)) {
      const auto c = hn::Load(reals, arrays.cos + i);
      const auto s =
          hn::Mul(hn::Load(reals, arrays.sin + i), hn::Set(reals, static_cast<Real>(sign)));
      hn::Store(hn::IfThenElse(hn::Eq(c, c), c, nan), reals, arrays.cos + i);
      hn::Store(hn::IfThenElse(hn::Eq(s, s), s, nan), reals, arrays.sin + i);
    }
  }

  /// The top bits of each phase. f32 needs only the step's high word: at position 2^31 the low one
  /// is worth 2^-33 of a turn.
  HWY_INLINE void compute_phases(const Index* positions, Index sign) {
    for (Index i = 0; i < rotation_.planes; ++i) {
      const ropecheck_plane& plane = rotation_.steps[i];
      const Index position = sign * positions[plane.axis * rotation_.position_strides[0]];
      std::uint64_t phase = plane.step_high * static_cast<std::uint64_t>(position);
      if constexpr (kBits == 64)
        phase += static_cast<std::uint64_t>(__int128_t{plane.step_low} * position >> 64);
      phases_[i] = static_cast<Word>(phase >> (64 - kBits));
    }
  }

  /// For f32 and one axis, with the phases in halves of 32 bits. A prefill's next position takes
  /// one addition.
  HWY_INLINE void compute_narrow(Index position) {
    const Arrays arrays = this->arrays();
    const Words words;
    const Word* steps = halves_.data();
    Word* lows = halves_.data() + 2 * arrays.size;
    Word* phases = phases_.data();
    const bool is_next = position == std::exchange(last_position_, position) + 1;
    for (Index i = 0, planes = is_next ? 0 : rotation_.planes; i < planes; ++i) {
      const std::uint64_t step = std::uint64_t{steps[arrays.size + i]} << 32U | steps[i];
      const std::uint64_t phase = step * static_cast<std::uint64_t>(position - 1);
      lows[i] = static_cast<Word>(phase);
      phases[i] = static_cast<Word>(phase >> 32U);
    }
    for (std::size_t i = 0; i < arrays.size; i += hn::Lanes(words)) {
      const auto step = hn::Load(words, steps + i);
      const auto low = hn::Add(hn::Load(words, lows + i), step);
      const auto minus_carry = hn::VecFromMask(words, hn::Lt(low, step));
      const auto phase =
          hn::Sub(hn::Add(hn::Load(words, phases + i), hn::Load(words, steps + arrays.size + i)),
                  minus_carry);
      hn::Store(low, words, lows + i);
      hn::Store(phase, words, phases + i);
      compute_vector(phase, arrays, i);
    }
  }

  static constexpr Real taylor_coefficient(int power) {
    long double factorial = 1;
    for (int n = 2; n <= power; ++n) factorial *= n;
    return static_cast<Real>((power / 2 % 2 == 0 ? 1 : -1) / factorial);
  }

  /// The coefficients of r^kPower, r^(kPower + 2), ..., as a polynomial in r^2.
  template <int kPower>
  static HWY_INLINE hn::Vec<Reals> series(hn::Vec<Reals> r2) {
    constexpr Real kCoefficient = taylor_coefficient(kPower);
    if constexpr (kPower + 2 >= 2 * kTerms) {
      return hn::Set(Reals(), kCoefficient);
    } else {
      return hn::MulAdd(series<kPower + 2>(r2), r2, hn::Set(Reals(), kCoefficient));
    }
  }

  static HWY_INLINE void compute_vector(hn::Vec<Words> phase, const Arrays& arrays, std::size_t i) {
    const Reals reals;
    const Words words;
    constexpr Word kQuarter = Word{1} << (kBits - 2);

    // Shifting out the quadrant leaves the signed offset from the nearest quarter turn.
    const auto offset = hn::BitCast(hn::RebindToSigned<Reals>(), hn::ShiftLeft<2>(phase));
    constexpr Real kRadiansPerUnit = std::numbers::pi_v<Real> / 8 / kQuarter;
    const auto r = hn::Mul(hn::ConvertTo(reals, offset), hn::Set(reals, kRadiansPerUnit));
    const auto r2 = hn::Mul(r, r);
    const auto gain = hn::Load(reals, arrays.gains + i);
    const auto cos = hn::Mul(gain, series<0>(r2));
    const auto sin = hn::Mul(gain, hn::MulAdd(hn::Mul(r, r2), series<3>(r2), r));

    const auto quadrant = hn::Add(phase, hn::Set(words, kQuarter / 2));
    const auto odd = hn::RebindMask(reals, hn::TestBit(quadrant, hn::Set(words, kQuarter)));
    const auto sign = hn::And(hn::BitCast(reals, quadrant), hn::SignBit(reals));
    hn::StoreU(hn::Xor(hn::IfThenElse(odd, hn::Neg(sin), cos), sign), reals, arrays.cos + i);
    hn::StoreU(hn::Xor(hn::IfThenElse(odd, cos, sin), sign), reals, arrays.sin + i);
  }

  const Rotation& rotation_;
  Scratch<Word> phases_;
  Scratch<Real> gains_;
  Scratch<Real> cos_;
  Scratch<Real> sin_;
  /// The low halves of the steps' high words, their high halves, and the low halves of the phases.
  Scratch<std::uint32_t> halves_;
  Index last_position_ = 0;
};

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
