// cos and sin of every plane at one position. The phase is position * step in wrapping integers,
// which reduces the angle exactly; what is left, within an eighth of a turn, takes a polynomial.
#if defined(ROPECHECK_CPU_TURNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_TURNS_INL
#undef ROPECHECK_CPU_TURNS_INL
#else
#define ROPECHECK_CPU_TURNS_INL
#endif

#include <hwy/highway.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "impl/cpu/convert.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
class Turns {
 public:
  explicit Turns(const Rotation& rotation)
      : rotation_(rotation),
        phases_(hwy::RoundUpTo(rotation.planes, hn::Lanes(Reals()))),
        gains_(phases_.size(), static_cast<Real>(rotation.gain)),
        cos_(phases_.size()),
        sin_(phases_.size()) {}

  /// Padded to whole vectors.
  const Real* cos() const { return cos_.data(); }
  const Real* sin() const { return sin_.data(); }

  /// `positions` points at the token's first axis.
  void compute(const Index* positions, bool for_keys) {
    const Index sign = rotation_.inverse == rotation_.reversed ? 1 : -1;
    if (rotation_.steps == nullptr) return look_up(*positions, sign);
    if (rotation_.axes.empty()) {
      compute_phases([position = sign * *positions](std::size_t) { return position; });
    } else {
      compute_phases([&](std::size_t i) {
        return sign * positions[rotation_.axes[i] * rotation_.position_strides[0]];
      });
    }
    // The exponent's error is multiplied by its size, so it is formed in a wider type.
    using Wide = std::conditional_t<kBits == 32, double, long double>;
    const Index steps = (*positions - rotation_.center) * (for_keys ? -1 : 1);
    for (std::size_t i = 0; i < rotation_.decays.size(); ++i) {
      gains_[i] = static_cast<Real>(rotation_.gain *
                                    std::exp(static_cast<Wide>(rotation_.decays[i] * steps)));
    }
    for (std::size_t i = 0; i < phases_.size(); i += hn::Lanes(Reals())) compute_vector(i);
  }

 private:
  using Reals = hn::ScalableTag<Real>;
  using Words = hn::RebindToUnsigned<Reals>;
  using Word = hn::TFromD<Words>;
  static constexpr int kBits = 8 * sizeof(Real);
  /// With this many Taylor terms, the first one left out is below u / 16 at pi / 4.
  static constexpr int kTerms = kBits == 32 ? 6 : 9;

  void look_up(Index position, Index sign) {
    const auto [element, cos, sin] = rotation_.table;
    const Index offset = position * rotation_.planes * size_of(element);
    widen(element, static_cast<const std::byte*>(cos) + offset, 1,
          std::span(cos_).first(rotation_.planes));
    widen(element, static_cast<const std::byte*>(sin) + offset, 1,
          std::span(sin_).first(rotation_.planes));
    for (Real& value : sin_) value *= static_cast<Real>(sign);
  }

  /// The top bits of each phase. f32 needs only the step's high word: at position 2^31 the low one
  /// is worth 2^-33 of a turn.
  template <class PositionOf>
  HWY_INLINE void compute_phases(PositionOf position_of) {
    const auto planes = static_cast<std::size_t>(rotation_.planes);
    const std::uint64_t* high = rotation_.steps->high.data();
    Word* HWY_RESTRICT phases = phases_.data();
    for (std::size_t i = 0; i < planes; ++i) {
      const Index position = position_of(i);
      std::uint64_t phase = high[i] * static_cast<std::uint64_t>(position);
      if constexpr (kBits == 64) {
        phase += static_cast<std::uint64_t>(__int128_t{rotation_.steps->low[i]} * position >> 64);
      }
      phases[i] = static_cast<Word>(phase >> (64 - kBits));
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

  HWY_INLINE void compute_vector(std::size_t i) {
    const Reals reals;
    const Words words;
    constexpr Word kQuarter = Word{1} << (kBits - 2);
    const auto phase = hn::LoadU(words, &phases_[i]);

    // Shifting out the quadrant leaves the signed offset from the nearest quarter turn.
    const auto offset = hn::BitCast(hn::RebindToSigned<Reals>(), hn::ShiftLeft<2>(phase));
    constexpr Real kRadiansPerUnit = std::numbers::pi_v<Real> / 8 / kQuarter;
    const auto r = hn::Mul(hn::ConvertTo(reals, offset), hn::Set(reals, kRadiansPerUnit));
    const auto r2 = hn::Mul(r, r);
    const auto gain = hn::LoadU(reals, &gains_[i]);
    const auto cos = hn::Mul(gain, series<0>(r2));
    const auto sin = hn::Mul(gain, hn::MulAdd(hn::Mul(r, r2), series<3>(r2), r));

    const auto quadrant = hn::Add(phase, hn::Set(words, kQuarter / 2));
    const auto odd = hn::RebindMask(reals, hn::TestBit(quadrant, hn::Set(words, kQuarter)));
    const auto sign = hn::And(hn::BitCast(reals, quadrant), hn::SignBit(reals));
    hn::StoreU(hn::Xor(hn::IfThenElse(odd, hn::Neg(sin), cos), sign), reals, &cos_[i]);
    hn::StoreU(hn::Xor(hn::IfThenElse(odd, cos, sin), sign), reals, &sin_[i]);
  }

  const Rotation& rotation_;
  std::vector<Word> phases_;
  std::vector<Real> gains_;
  std::vector<Real> cos_;
  std::vector<Real> sin_;
};

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
