// The plain frequencies. q has the gain z^((position - center) / scale_base) and k its reciprocal,
// where z = (2i + 0.4 R) / (1.4 R).
#pragma once

#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> xpos(const Numbers& number, const Spec& spec) {
  const auto tenths = [&](int count) {
    return number(count) / number(10) * number(spec.rotary_dim);
  };
  auto spectrum = plain_spectrum(number, spec);
  for (int i = 0; i < spec.planes(); ++i) {
    const auto ratio = (number(2 * i) + tenths(4)) / tenths(14);
    spectrum.decays.push_back(log(ratio) / number(spec.schedule.scale_base));
  }
  return spectrum;
}

}  // namespace ropecheck
