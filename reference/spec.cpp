#include "reference/spec.hpp"

#include <fmt/core.h>

namespace ropecheck {
namespace {

constexpr auto kLongest = static_cast<double>(kPositionLimit);

void validate_arrangement(const Spec& spec) {
  const AxesRule& axes = rule_of(spec.axes);
  axes.validate(spec);
  for (const Axes other : all_values<Axes>()) {
    const std::optional<AxesList>& list = rule_of(other).list;
    if (list && !(spec.*list->member).empty() && !(axes.list && axes.list->member == list->member))
      throw InputError(fmt::format("{} axes take no {}", name(spec.axes), list->name));
  }
  if (!axes.takes_schedules && spec.schedule.is_scaled())
    throw InputError(fmt::format("{} axes need the default schedule", name(spec.axes)));
  if (rule_of(spec.pairing).needs_equal_blocks && !axes.has_equal_blocks)
    throw InputError(fmt::format("{} pairing needs axial axes", name(spec.pairing)));
}

void validate_schedule(const Spec& spec) {
  const Schedule& s = spec.schedule;
  const ScheduleRule& rule = rule_of(s.kind);
  visit_parameters([&](std::string_view key, auto member) {
    if (s.*member == Schedule{}.*member || takes(s.kind, key)) return;
    throw InputError(fmt::format("schedule {} takes no {}", name(s.kind), key));
  });
  require_within("factor", s.factor, kLeastFactor, kMostFactor);
  if (takes(s.kind, kOriginalLength))
    require_within(kOriginalLength, static_cast<double>(s.original_max_position_embeddings), 2,
                   kLongest);
  require_gain("attention_factor", s.attention_factor);
  require_within("max_position_embeddings", static_cast<double>(spec.max_position_embeddings),
                 rule.depends_on_context || spec.max_position_embeddings != 0 ? 2 : 0, kLongest);
  rule.validate(spec);
}

}  // namespace

LadderRung own_rung(const Spec& spec, int plane) { return {plane, spec.planes()}; }

std::vector<int> axis_map(const Spec& spec) {
  std::vector<int> map(spec.planes());
  for (int plane = 0; plane < spec.planes(); ++plane)
    map[plane] = rule_of(spec.axes).axis_of(spec, plane);
  return map;
}

void share_planes(Spec& spec, Axes axes, std::span<const int> map, int axis_count) {
  if (const auto& old = rule_of(spec.axes).list) (spec.*old->member).clear();
  spec.axes = axes;
  if (const auto& list = rule_of(axes).list) spec.*list->member = list->following(map, axis_count);
}

void require_within(std::string_view key, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("{} is {}; it must be from {} to {}", key, value, least, most));
}

void require_one_per_plane(std::string_view key, const std::vector<double>& values,
                           const Spec& spec) {
  if (std::ssize(values) == spec.planes()) return;
  throw InputError(fmt::format("{} has {} entries; it needs one for each of the {} planes", key,
                               values.size(), spec.planes()));
}

void require_gain(std::string_view key, double gain) {
  if (gain != 0) require_within(key, gain, kLeastGain, kMostGain);
}

void validate(const Spec& spec) {
  require_within("head_dim", spec.head_dim, 2, kHeadDimLimit);
  if (spec.rotary_dim < 2 || spec.rotary_dim > spec.head_dim || spec.rotary_dim % 2 != 0) {
    throw InputError(fmt::format("rotary_dim is {}; it must be even and from 2 to head_dim ({})",
                                 spec.rotary_dim, spec.head_dim));
  }
  require_within("base", spec.base, 1, kBaseLimit);
  validate_arrangement(spec);
  validate_schedule(spec);
}

}  // namespace ropecheck
