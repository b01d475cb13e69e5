// The base becomes base * a^(R / (R - 2)), which leaves plane 0 alone and divides the last by a.
// Static: a = factor. Dynamic: a = factor * length / L - (factor - 1), for a length of at least L.
#pragma once

#include <algorithm>

#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> with_larger_base(const Numbers& number, const Spec& spec,
                                   const typename Numbers::Number& growth) {
  const auto exponent = number(spec.rotary_dim) / number(spec.rotary_dim - 2);
  const auto base = number(spec.base) * exp(log(growth) * exponent);
  Spectrum<Numbers> spectrum{number.ladder(base, spec.planes()), number(1)};
  // A kernel may instead raise `growth` to a power of its own for each plane.
  for (auto& frequency : spectrum.frequencies) frequency = number.times_a_power(frequency);
  return spectrum;
}

template <class Numbers>
Spectrum<Numbers> ntk(const Numbers& number, const Spec& spec) {
  const Schedule& s = spec.schedule;
  if (s.kind == ScheduleKind::ntk) return with_larger_base(number, spec, number(s.factor));
  auto spectrum = plain_spectrum(number, spec);
  const auto log_factor = log(number(s.factor));
  for (int i = 0; i < spec.planes(); ++i) {
    auto share = number(i + 1) / number(spec.planes());
    if (s.kind == ScheduleKind::ntk_mixed) share = exp(log(share) * number(s.mixed_b));
    spectrum.frequencies[i] = spectrum.frequencies[i] / exp(log_factor * share);
  }
  return spectrum;
}

template <class Numbers>
Spectrum<Numbers> dynamic_ntk(const Numbers& number, const Spec& spec, std::int64_t length) {
  const auto factor = number(spec.schedule.factor);
  const auto trained = number(static_cast<double>(spec.max_position_embeddings));
  const auto longest =
      spec.schedule.kind == ScheduleKind::dynamic_vllm
          ? factor * trained
          : number(static_cast<double>(std::max(length, spec.max_position_embeddings)));
  return with_larger_base(number, spec, factor * longest / trained - (factor - number(1)));
}

}  // namespace ropecheck
