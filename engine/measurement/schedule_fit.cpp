#include <algorithm>
#include <cmath>

#include "engine/diagnosis/fitting.hpp"
#include "engine/measurement/measurement.hpp"

namespace ropecheck {
namespace {

using Kind = ScheduleKind;

/// The number with the fewest digits that is this close.
double simplest(double value, double tolerance) {
  for (const double rounded : roundings(value))
    if (std::fabs(rounded / value - 1) <= tolerance) return rounded;
  return value;
}

bool gives(const Spec& spec, const Measurement& m, bool with_gain) {
  try {
    const auto form = lower(spec);
    for (int i = 0; i < spec.planes(); ++i) {
      const double exact = std::fabs(form->planes[i].frequency);
      if (!(std::fabs(m.frequencies[i] - exact) <= m.tolerance * exact)) return false;
    }
    const auto gain = static_cast<double>(form->gain_at(spec.planes() - 1, 0, Side::query));
    return !with_gain || std::fabs(m.gain / gain - 1) <= m.tolerance;
  } catch (const InputError&) {
    return false;
  }
}

/// The schedules that the frequencies allow for this base, the simplest first.
std::vector<Schedule> schedules_for(double base, const Measurement& m) {
  const std::vector<double>& frequencies = m.frequencies;
  const auto planes = static_cast<double>(frequencies.size());
  const double first = simplest(1 / frequencies.front(), m.tolerance);
  const double last = simplest(std::pow(base, 1 / planes - 1) / frequencies.back(), m.tolerance);
  const Index moving = std::ranges::find(frequencies, 0) - frequencies.begin();
  std::vector<Schedule> all{{},
                            {.kind = Kind::linear, .factor = first},
                            {.kind = Kind::proportional, .factor = first, .moving_planes = moving}};
  for (Index original = 256; original <= Index{1} << 20; original *= 2) {
    const Schedule scaled{.factor = last, .original_max_position_embeddings = original};
    all.push_back(with_kind(scaled, Kind::yarn));
    all.emplace_back(all.back()).truncate = false;
    all.push_back(with_kind(scaled, Kind::llama3));
    all.emplace_back(all.back()).high_freq_factor = 1;
  }
  return all;
}

}  // namespace

void fit_schedule(Measurement& m) {
  Spec& spec = m.spec;
  if (gives(spec, m, true)) return;
  std::vector<double> bases{m.asked.base};
  // From far down the ladder for accuracy, and from near its top in case the rest is scaled.
  for (int plane = spec.planes() - 1; plane > 0; plane /= 2) {
    const double power = 1 / rule_of(spec.axes).rung_of(spec, plane).exponent();
    bases.push_back(
        simplest(std::pow(m.frequencies[0] / m.frequencies[plane], power), m.tolerance * power));
  }
  for (const double base : bases) {
    spec.base = base;
    std::vector<Schedule> schedules = schedules_for(base, m);
    schedules.insert(schedules.begin() + 1, m.asked.schedule);
    for (const Schedule& schedule : schedules) {
      spec.schedule = schedule;
      if (!gives(spec, m, false)) continue;
      if (!gives(spec, m, true) && takes(schedule.kind, "attention_factor"))
        spec.schedule.attention_factor = simplest(m.gain, m.tolerance);
      return;
    }
  }
  spec.base = m.asked.base;
  spec.schedule = {.kind = Kind::listed,
                   .attention_factor = simplest(m.gain, m.tolerance),
                   .frequencies = m.frequencies};
}

}  // namespace ropecheck
