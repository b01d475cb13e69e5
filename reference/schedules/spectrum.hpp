#pragma once

#include <map>
#include <type_traits>
#include <vector>

#include "reference/spec.hpp"

namespace ropecheck {

template <class Numbers>
struct Spectrum {
  using Number = typename Numbers::Number;

  std::vector<Number> frequencies;
  Number gain;
  /// Where gains decay: for each plane, what one position adds to the logarithm of q's gain.
  std::vector<Number> decays = {};
};

/// The spectrum of a valid spec, in a call of this length.
template <class Numbers>
Spectrum<Numbers> evaluate(const Numbers& number, const Spec& spec, Length length) {
  const Formula& formula = rule_of(spec.schedule.kind).formula;
  Spectrum<Numbers> spectrum = [&] {
    if constexpr (std::is_same_v<Numbers, BigNumbers>) {
      return formula.exact(number, spec, length);
    } else {
      return formula.bounded(number, spec, length);
    }
  }();
  // An axis with a ladder of its own has no schedule.
  std::map ladders{std::pair{spec.planes(), spectrum.frequencies}};
  for (int plane = 0; plane < spec.planes(); ++plane) {
    const auto [index, count] = rule_of(spec.axes).rung_of(spec, plane);
    if (!ladders.contains(count)) ladders[count] = number.ladder(number(spec.base), count);
    spectrum.frequencies[plane] = ladders[count][index];
  }
  return spectrum;
}

}  // namespace ropecheck
