#pragma once

#include "reference/schedules/linear.hpp"
#include "reference/schedules/llama3.hpp"
#include "reference/schedules/longrope.hpp"
#include "reference/schedules/ntk.hpp"
#include "reference/schedules/xpos.hpp"
#include "reference/schedules/yarn.hpp"

namespace ropecheck {

template <class Numbers>
Spectrum<Numbers> listed(const Numbers& number, const Schedule& s) {
  Spectrum<Numbers> spectrum{{}, number(s.attention_factor != 0 ? s.attention_factor : 1)};
  for (const double frequency : s.frequencies) {
    spectrum.frequencies.push_back(number.given(frequency));
  }
  return spectrum;
}

/// Each axis takes every other rung of the ladder.
template <class Numbers>
Spectrum<Numbers> axial(const Numbers& number, const Spec& spec) {
  const auto rungs = plain_spectrum(number, spec).frequencies;
  Spectrum<Numbers> spectrum{{}, number(1)};
  for (const int first : {0, spec.axes == Axes::axial_alternating ? 1 : 0}) {
    for (int i = first; i < spec.planes(); i += 2) spectrum.frequencies.push_back(rungs[i]);
  }
  return spectrum;
}

/// The spectrum of a valid spec, in a call of this length.
template <class Numbers>
Spectrum<Numbers> evaluate(const Numbers& number, const Spec& spec, std::int64_t length) {
  switch (spec.schedule.family()) {
    case ScheduleKind::linear:
      return linear(number, spec, length);
    case ScheduleKind::ntk:
      return ntk(number, spec);
    case ScheduleKind::dynamic:
      return dynamic_ntk(number, spec, length);
    case ScheduleKind::yarn:
      return yarn(number, spec);
    case ScheduleKind::llama3:
      return llama3(number, spec);
    case ScheduleKind::longrope:
      return longrope(number, spec, length);
    case ScheduleKind::proportional:
      return proportional(number, spec);
    case ScheduleKind::xpos:
      return xpos(number, spec);
    case ScheduleKind::listed:
      return listed(number, spec.schedule);
    default:
      return spec.is_axial() ? axial(number, spec) : plain_spectrum(number, spec);
  }
}

}  // namespace ropecheck
