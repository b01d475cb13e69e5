#include "reference/oracle.hpp"

#include <gtest/gtest.h>

#include <complex>
#include <random>

#include "reference/multiprecision.hpp"
#include "tests/reference/mpmath_values.hpp"

namespace ropecheck {
namespace {

Tensor head_of(const std::vector<double>& values) {
  Tensor x(DType::f64, {1, 1, 1, std::ssize(values)});
  for (Index i = 0; i < std::ssize(values); ++i) x.set(0, i, values[i]);
  return x;
}

Tensor rotated(const Oracle& oracle, const std::vector<double>& x, Index position) {
  return oracle.rotate(head_of(x), std::array{position});
}

TEST(Multiprecision, ItsShortSeriesAgreeWithBoosts) {
  std::mt19937_64 random(1);
  std::vector<Big> values{1, 0.75, 1.5, 1 + ldexp(Big(1), -90), 1 - ldexp(Big(1), -90), 1e36};
  for (int i = 0; i < 300; ++i) values.push_back(ldexp(Big(random()) / 3, i % 120 - 70));
  for (const Big& x : values) {
    const Big expected = boost::multiprecision::log(x);
    EXPECT_LE(abs(ropecheck::log(x) - expected), 1e-60 * abs(expected)) << x;
    const int planes = 2 + static_cast<int>(random() % 8191);
    const Big ratio = BigNumbers::ladder(x, planes)[1];
    EXPECT_LE(abs(ratio / exp(-expected / planes) - 1), 1e-62) << x << ", " << planes;
  }
}

class EitherAuthority : public testing::TestWithParam<Authority> {
 protected:
  static constexpr std::array<Index, 6> kPositions{0, 1, -7, 4095, 131071, -131072};
  /// Plain long double is good to about this at those positions.
  static constexpr double kTolerance = 1e-12;
  const std::vector<double> x_{0.3, -1.7, 2.2, 0.9, -0.4, 1.1, 5, -6};
};
INSTANTIATE_TEST_SUITE_P(Oracle, EitherAuthority,
                         testing::Values(Authority::fast, Authority::multiprecision),
                         [](const auto& info) {
                           return info.index == 0 ? "fast" : "multiprecision";
                         });

TEST_P(EitherAuthority, InterleavedPairingIsABlockDiagonalMatrix) {
  const Oracle oracle({8, 6, 500, Pairing::interleaved}, 0, GetParam());
  for (const Index position : kPositions) {
    std::array<std::array<long double, 8>, 8> matrix{};
    matrix[6][6] = matrix[7][7] = 1;
    for (int i = 0; i < 6; i += 2) {
      const long double angle = position / std::pow(500.0L, i / 6.0L);
      matrix[i][i] = matrix[i + 1][i + 1] = std::cos(angle);
      matrix[i + 1][i] = std::sin(angle);
      matrix[i][i + 1] = -std::sin(angle);
    }
    const Tensor y = rotated(oracle, x_, position);
    for (int row = 0; row < 8; ++row) {
      const long double expected =
          std::inner_product(x_.begin(), x_.end(), matrix[row].begin(), 0.0L);
      EXPECT_NEAR(y.at(0, row), static_cast<double>(expected), kTolerance) << position;
    }
  }
}

TEST_P(EitherAuthority, HalfPairingIsComplexMultiplication) {
  const Oracle oracle({8, 8, 1e6, Pairing::half}, 0, GetParam());
  for (const Index position : kPositions) {
    const Tensor y = rotated(oracle, x_, position);
    for (int i = 0; i < 4; ++i) {
      const auto expected = std::complex<long double>(x_[i], x_[i + 4]) *
                            std::polar(1.0L, position * std::pow(1e6L, -i / 4.0L));
      EXPECT_NEAR(y.at(0, i), static_cast<double>(expected.real()), kTolerance);
      EXPECT_NEAR(y.at(0, i + 4), static_cast<double>(expected.imag()), kTolerance);
    }
  }
}

TEST_P(EitherAuthority, TheWorkedExampleScoresByDistanceAlone) {
  // Plane 1 of this spec has frequency 0.1.
  const Oracle oracle({4, 4, 100, Pairing::interleaved}, 0, GetParam());
  const auto score = [&](const std::vector<double>& k, Index m, Index n) {
    const Tensor q_m = rotated(oracle, {0, 0, 1, 0}, m);
    const Tensor k_n = rotated(oracle, k, n);
    return q_m.at(0, 2) * k_n.at(0, 2) + q_m.at(0, 3) * k_n.at(0, 3);
  };
  EXPECT_NEAR(score({0, 0, 1, 0}, 2, 5), 0.9553, 5e-5);
  EXPECT_NEAR(score({0, 0, 1, 0}, 12, 15), 0.9553, 5e-5);
  EXPECT_NEAR(score({0, 0, 0, 1}, 2, 5), -0.2955, 5e-5);
  EXPECT_NEAR(score({0, 0, 0, 1}, 5, 2), 0.2955, 5e-5);
}

TEST(Oracle, MultiprecisionMatchesMpmathToFiftyDigits) {
  for (const MpmathValue& value : kMpmathValues) {
    const Spec spec{value.rotary_dim, value.rotary_dim, value.base};
    const Turn<Big> turn =
        exact_turn(exact_spectrum(spec).frequencies[value.plane] * value.position);
    EXPECT_LT(Big(abs(turn.cos - Big(value.cos))).convert_to<double>(), 1e-50) << value.cos;
    EXPECT_LT(Big(abs(turn.sin - Big(value.sin))).convert_to<double>(), 1e-50) << value.sin;
  }
}

template <class Real>
double error_of(Turn<Real> fast, const Turn<Big>& exact) {
  return std::max(Big(abs(fast.cos - exact.cos)), Big(abs(fast.sin - exact.sin)))
      .template convert_to<double>();
}

TEST(Oracle, TheFastPathStaysWithinHalfOfItsAllowance) {
  std::mt19937_64 random(1);
  for (const double base : {2.0, 1e4, 5e5, 1e18}) {
    const Spec spec{192, 192, base};
    const Oracle oracle(spec);
    const std::vector<Big> frequencies = exact_spectrum(spec).frequencies;
    for (int sample = 0; sample < 5000; ++sample) {
      const auto plane = static_cast<int>(random() % 96);
      const Index position = sample < 2 ? (1 - 2 * sample) * kPositionLimit
                                        : static_cast<std::int32_t>(random()) >> (random() % 31);
      const Turn<Big> exact = exact_turn(frequencies[plane] * position);
      ASSERT_LE(error_of(oracle.turn<double>(plane, position), exact), kOracleError<double> / 2);
      ASSERT_LE(error_of(oracle.turn<long double>(plane, position), exact),
                kOracleError<long double> / 2);
    }
  }
}

TEST(NormalForm, FrequenciesAreGivenToTwiceDoublePrecision) {
  const Spec spec{128, 128, 5e5};
  const std::vector<Big> exact = exact_spectrum(spec).frequencies;
  for (int i = 0; i < spec.planes(); ++i) {
    const Plane plane = lower(spec)->planes[i];
    const Big sum = Big(plane.frequency) + plane.frequency_low;
    EXPECT_LT(Big(abs(sum / exact[i] - 1)).convert_to<double>(), 0x1p-105);
  }
}

TEST(NormalForm, InvalidSpecsAreRefused) {
  for (const Spec& spec : {Spec{8, 7}, Spec{8, 10}, Spec{8, 0}, Spec{1 << 20, 2}, Spec{8, 8, 0.5},
                           Spec{8, 8, std::nan("")}}) {
    EXPECT_THROW(lower(spec), InputError);
  }
}

}  // namespace
}  // namespace ropecheck
