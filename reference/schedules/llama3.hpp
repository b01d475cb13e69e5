// Planes that turn more than high_freq_factor times in the original context keep their frequency,
// those that turn fewer than low_freq_factor times are divided by the factor, and a ramp in the
// number of turns joins them. Where the two are equal, the ramp is a step.
#pragma once

#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> llama3(const Numbers& number, const Spec& spec) {
  const Schedule& s = spec.schedule;
  const auto original = number(static_cast<double>(s.original_max_position_embeddings));
  const auto low = number(s.low_freq_factor);
  const auto width = number(s.high_freq_factor) - low;
  auto spectrum = plain_spectrum(number, spec);
  for (auto& frequency : spectrum.frequencies) {
    const auto wavelength = number.two_pi() / frequency;
    const auto excess = original / wavelength - low;
    const auto kept =
        s.low_freq_factor == s.high_freq_factor ? step(excess) : clamp_to_unit(excess / width);
    frequency = blend(number, frequency, number(s.factor), kept);
  }
  return spectrum;
}

}  // namespace ropecheck
