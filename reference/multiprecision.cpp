#include "reference/multiprecision.hpp"

#include <array>
#include <optional>

namespace ropecheck {
namespace {

/// base^(-1 / n), by correcting long double's root. Then base * root^n = 1 + t, with |t| < n 2^-60,
/// and so four terms of the binomial series of (1 + t)^(-1 / n) leave less than n^4 2^-300.
Big reciprocal_root(const Big& base, int n) {
  const Big root = std::pow(base.convert_to<long double>(), -1.0L / n);
  const Big t = base * pow(root, n) - 1;
  Big correction = 1;
  for (int k = 4; k > 0; --k) correction = 1 - correction * t * ((k - 1) * n + 1) / (k * n);
  return root * correction;
}

}  // namespace

Big log(const Big& x) {
  // x = 2^e m, with m from 3/4 to 3/2 and near a multiple c of 1 / kSteps. Then
  // ln(m / c) = 2 atanh(s), where s = (m - c) / (m + c) is below 2^-9.5.
  constexpr int kSteps = 256;
  constexpr int kTerms = 12;
  thread_local std::array<std::optional<Big>, 2 * kSteps> logs_of_steps;
  static const auto coefficients = [] {
    std::array<Big, kTerms> all;
    for (int k = 0; k < kTerms; ++k) all.at(k) = Big(2) / (2 * k + 1);
    return all;
  }();
  int exponent = 0;
  Big m = frexp(x, &exponent);
  if (m < 0.75) m = ldexp(m, 1), --exponent;
  const auto step = static_cast<int>(std::lround(m.convert_to<double>() * kSteps));
  const Big c = Big(step) / kSteps;
  std::optional<Big>& log_of_c = logs_of_steps.at(step);
  if (!log_of_c) log_of_c = boost::multiprecision::log(c);
  const Big s = (m - c) / (m + c);
  const Big square = s * s;
  Big sum = coefficients.back();
  for (int k = kTerms - 2; k >= 0; --k) sum = sum * square + coefficients.at(k);
  return s * sum + *log_of_c + exponent * boost::math::constants::ln_two<Big>();
}

std::vector<Big> BigNumbers::ladder(const Big& base, int planes) {
  // A running product costs at most 4 of the 64 digits.
  const Big ratio = reciprocal_root(base, planes);
  std::vector<Big> rungs(planes, Big(1));
  for (std::size_t i = 1; i < rungs.size(); ++i) rungs[i] = rungs[i - 1] * ratio;
  return rungs;
}

Spectrum<BigNumbers> exact_spectrum(const Spec& spec, std::int64_t length) {
  return evaluate(BigNumbers(), spec, length);
}

Turn<Big> exact_turn(const Big& angle) {
  // Boost would reduce a large angle in triple precision, which is slow and not needed here.
  const Big& full_turn = boost::math::constants::two_pi<Big>();
  const Big reduced = angle - round(angle / full_turn) * full_turn;
  return {cos(reduced), sin(reduced)};
}

}  // namespace ropecheck
