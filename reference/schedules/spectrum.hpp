// Each schedule is written once, generic in its numbers: multiprecision gives the value, and balls
// give how far a kernel's own arithmetic may stray from it. `number(x)` makes one, and
// `number.ladder(base, n)` gives base^(-i / n) for each i below n.
#pragma once

#include <algorithm>
#include <vector>

#include "reference/spec.hpp"

namespace ropecheck {

// For exact numbers. Balls have overloads of their own.

template <class Number>
Number clamp_to_unit(const Number& x) {
  return std::clamp(x, Number(0), Number(1));
}

template <class Number>
Number step(const Number& x) {
  return x > 0 ? 1 : 0;
}

template <class Number>
bool is_zero(const Number& x) {
  return x == 0;
}

template <class Numbers>
struct Spectrum {
  using Number = typename Numbers::Number;

  std::vector<Number> frequencies;
  Number gain;
  /// Under xPos: for each plane, what one position adds to the logarithm of q's gain.
  std::vector<Number> decays = {};
};

/// The share `kept` of the frequency, and the rest of it divided by the factor.
template <class Numbers, class Number = typename Numbers::Number>
Number blend(const Numbers& number, const Number& frequency, const Number& factor,
             const Number& kept) {
  const Number divided_share = number(1) - kept;
  if (is_zero(divided_share)) return frequency;
  const Number divided = frequency / factor;
  // A kernel may instead subtract from the frequency, which cancels.
  return number.by_difference(divided * divided_share + frequency * kept, frequency, divided);
}

template <class Numbers>
Spectrum<Numbers> plain_spectrum(const Numbers& number, const Spec& spec) {
  return {number.ladder(number(spec.base), spec.planes()), number(1)};
}

}  // namespace ropecheck
