#include "reference/spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ropecheck {
namespace {

constexpr double kLeastFactor = 0x1p-10;
constexpr double kMostFactor = 0x1p20;
constexpr double kLeastGain = 0x1p-6;
constexpr double kMostGain = 0x1p6;
constexpr auto kLongest = static_cast<double>(kPositionLimit);

void require(bool condition, const char* problem) {
  if (!condition) throw InputError(problem);
}

template <class Number>
void require_within(std::string_view key, Number value, double least, double most) {
  if (static_cast<double>(value) >= least && static_cast<double>(value) <= most) return;
  throw InputError(fmt::format("{} is {}; it must be from {} to {}", key, value, least, most));
}

void require_list(std::string_view key, const std::vector<double>& values, int planes) {
  if (std::ssize(values) == planes) return;
  throw InputError(fmt::format("{} has {} entries; it needs one for each of the {} planes", key,
                               values.size(), planes));
}

void validate_axes(const Spec& spec) {
  if (spec.axes == Axes::chunked || spec.axes == Axes::interleaved) {
    const bool chunked = spec.axes == Axes::chunked;
    require(chunked || spec.sections.size() == 3, "interleaved axes need three sections");
    require_within("the number of sections", spec.sections.size(), 2, kAxisLimit);
    for (const int section : spec.sections) require_within("a section", section, 0, kHeadDimLimit);
    const int sum = std::reduce(spec.sections.begin(), spec.sections.end());
    if (sum != spec.planes()) {
      throw InputError(
          fmt::format("the sections add up to {}, and there are {} planes", sum, spec.planes()));
    }
  } else {
    require(spec.sections.empty(), "sections need chunked or interleaved axes");
  }
  require(spec.is_axial() || spec.pairing != Pairing::half_per_axis,
          "half_per_axis pairing needs axial axes");
  require(!spec.is_axial() || spec.rotary_dim % 4 == 0,
          "axial axes need a rotary_dim that is a multiple of 4");
  require(!spec.is_axial() || spec.schedule.kind == ScheduleKind::plain,
          "axial axes need the default schedule");
  require(spec.axes == Axes::single || spec.schedule.family() != ScheduleKind::xpos,
          "xpos needs a single axis");
}

void validate_parameters(const Schedule& s) {
  visit_parameters([&](std::string_view key, auto member) {
    if (takes(s.kind, key) || s.*member == Schedule{}.*member) return;
    throw InputError(fmt::format("schedule {} takes no {}", name(s.kind), key));
  });
  require_within("factor", s.factor, kLeastFactor, kMostFactor);
  if (takes(s.kind, "original_max_position_embeddings")) {
    require_within("original_max_position_embeddings", s.original_max_position_embeddings, 2,
                   kLongest);
  }
  if (takes(s.kind, "mixed_b")) require_within("mixed_b", s.mixed_b, 0x1p-6, 16);
  require_within("beta_slow", s.beta_slow, kLeastFactor, kMostFactor);
  require_within("beta_fast", s.beta_fast, s.beta_slow, kMostFactor);
  require(s.truncate || s.beta_fast > s.beta_slow,
          "without truncate, beta_fast must be above beta_slow");
  require_within("low_freq_factor", s.low_freq_factor, kLeastFactor, kMostFactor);
  require_within("high_freq_factor", s.high_freq_factor, s.low_freq_factor, kMostFactor);
  require_within("mscale", s.mscale, 0, 16);
  require_within("mscale_all_dim", s.mscale_all_dim, 0, 16);
  require_within("attn_factor", s.attn_factor, kLeastGain, kMostGain);
  for (const auto& [key, gain] :
       {std::pair{"attention_factor", s.attention_factor},
        std::pair{"short_mscale", s.short_mscale}, std::pair{"long_mscale", s.long_mscale}}) {
    if (gain != 0) require_within(key, gain, kLeastGain, kMostGain);
  }
  require_within("scale_base", s.scale_base, 1, 0x1p24);
  require_within("center", s.center, 0, 32 * s.scale_base);
}

void validate_lists(const Spec& spec) {
  const Schedule& s = spec.schedule;
  if (s.family() == ScheduleKind::longrope) {
    for (const auto& [key, list] :
         {std::pair{"short_factor", &s.short_factor}, std::pair{"long_factor", &s.long_factor}}) {
      require_list(key, *list, spec.planes());
      for (const double divisor : *list) require_within(key, divisor, kLeastFactor, kMostFactor);
    }
  }
  if (s.kind == ScheduleKind::listed) require_list("frequencies", s.frequencies, spec.planes());
  for (const double frequency : s.frequencies) {
    if (frequency != 0) require_within("a frequency", frequency, 1e-30, 1 / kLeastFactor);
  }
}

void validate_schedule(const Spec& spec) {
  const Schedule& s = spec.schedule;
  validate_parameters(s);
  validate_lists(spec);
  const bool dynamic = s.family() == ScheduleKind::dynamic;
  const bool needs_context = dynamic || s.kind == ScheduleKind::longrope_vllm;
  require_within("max_position_embeddings", spec.max_position_embeddings,
                 needs_context || spec.max_position_embeddings != 0 ? 2 : 0, kLongest);
  if (dynamic) require_within("factor", s.factor, 1, kMostFactor);
  if (dynamic || s.kind == ScheduleKind::ntk) {
    require(spec.rotary_dim > 2, "NTK scaling is undefined for a rotary_dim of 2");
    const double growth = dynamic ? 2 * s.factor * s.factor : s.factor;
    require(spec.base * std::pow(growth, spec.rotary_dim / (spec.rotary_dim - 2.0)) <= 1e36,
            "NTK scaling takes the base beyond 1e36");
  }
  require(s.family() != ScheduleKind::yarn || spec.base > 1, "yarn needs a base above 1");
  if (s.family() == ScheduleKind::proportional) {
    require(spec.rotary_dim == spec.head_dim, "proportional needs rotary_dim equal to head_dim");
    require_within("moving_planes", s.moving_planes, 1, spec.planes());
  }
}

}  // namespace

void validate(const Spec& spec) {
  require_within("head_dim", spec.head_dim, 2, kHeadDimLimit);
  if (spec.rotary_dim < 2 || spec.rotary_dim > spec.head_dim || spec.rotary_dim % 2 != 0) {
    throw InputError(fmt::format("rotary_dim is {}; it must be even and from 2 to head_dim ({})",
                                 spec.rotary_dim, spec.head_dim));
  }
  require_within("base", spec.base, 1, kBaseLimit);
  validate_axes(spec);
  validate_schedule(spec);
}

}  // namespace ropecheck
