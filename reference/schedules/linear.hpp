// w / factor. `proportional` also stops the later planes.
#pragma once

#include <algorithm>

#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> linear(const Numbers& number, const Spec& spec, std::int64_t length) {
  const Schedule& s = spec.schedule;
  const auto original = static_cast<double>(s.original_max_position_embeddings);
  auto factor = number(s.kind == ScheduleKind::proportional_vllm ? 1 : s.factor);
  if (s.kind == ScheduleKind::linear_te && static_cast<double>(length) > s.factor * original) {
    factor = number(static_cast<double>(length)) / number(original);
  }
  auto spectrum = plain_spectrum(number, spec);
  for (auto& frequency : spectrum.frequencies) frequency = frequency / factor;
  return spectrum;
}

template <class Numbers>
Spectrum<Numbers> proportional(const Numbers& number, const Spec& spec) {
  auto spectrum = linear(number, spec, 0);
  auto& frequencies = spectrum.frequencies;
  std::fill(frequencies.begin() + spec.schedule.moving_planes, frequencies.end(), number(0));
  return spectrum;
}

}  // namespace ropecheck
