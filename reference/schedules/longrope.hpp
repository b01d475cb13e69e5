// w / short_factor[i], or w / long_factor[i] in a call longer than the original context L0. The
// gain is sqrt(1 + ln(factor) / ln(L0)) with both lists, unless the parameters give another.
#pragma once

#include "reference/schedules/spectrum.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> longrope(const Numbers& number, const Spec& spec, std::int64_t length) {
  const Schedule& s = spec.schedule;
  if (s.kind == ScheduleKind::longrope_vllm) length = spec.max_position_embeddings;
  const bool is_long = length > s.original_max_position_embeddings;
  auto spectrum = plain_spectrum(number, spec);
  for (int i = 0; i < spec.planes(); ++i) {
    spectrum.frequencies[i] =
        spectrum.frequencies[i] / number((is_long ? s.long_factor : s.short_factor)[i]);
  }
  const double for_the_list = is_long ? s.long_mscale : s.short_mscale;
  if (for_the_list != 0 || s.attention_factor != 0) {
    spectrum.gain = number(for_the_list != 0 ? for_the_list : s.attention_factor);
  } else if (s.factor > 1) {
    const auto original = number(static_cast<double>(s.original_max_position_embeddings));
    spectrum.gain = sqrt(number(1) + log(number(s.factor)) / log(original));
  }
  return spectrum;
}

}  // namespace ropecheck
