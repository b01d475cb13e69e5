#include "reference/length.hpp"

#include <algorithm>

namespace ropecheck {
namespace {

using Length = std::int64_t;

/// In units of scale_base. With the center as far out, gains stay within 2^-116 to 2^116.
constexpr double kXposReach = 32;

Length times(double factor, Length length) {
  return static_cast<Length>(factor * static_cast<double>(length));
}

}  // namespace

Length length_of(std::span<const Length> positions) {
  return positions.empty() ? 0 : std::max<Length>(std::ranges::max(positions) + 1, 0);
}

bool depends_on_length(ScheduleKind kind) {
  const Spec spec{.schedule = {.kind = kind}};
  return settled_length(spec, kPositionLimit) != settled_length(spec, 0);
}

bool depends_on_context(ScheduleKind kind) {
  return family_of(kind) == ScheduleKind::dynamic || kind == ScheduleKind::longrope_vllm;
}

Length settled_length(const Spec& spec, Length length) {
  const Length original = spec.schedule.original_max_position_embeddings;
  switch (spec.schedule.kind) {
    case ScheduleKind::linear_te:
      return length > times(spec.schedule.factor, original) ? length : 0;
    case ScheduleKind::dynamic:
    case ScheduleKind::dynamic_ratchet:
      return std::max(length, spec.max_position_embeddings);
    case ScheduleKind::longrope:
    case ScheduleKind::longrope_mscale:
      return length > original ? original + 1 : 0;
    case ScheduleKind::xpos_torchscale:
      return length + length % 2;
    case ScheduleKind::xpos_lucidrains:
    case ScheduleKind::xpos_flash:
      return length - length % 2;
    default:
      return 0;
  }
}

Length length_after(const Spec& spec, Length previous, Length length) {
  const ScheduleKind kind = spec.schedule.kind;
  const bool keeps = kind == ScheduleKind::xpos_flash || (kind == ScheduleKind::dynamic_ratchet &&
                                                          length >= spec.max_position_embeddings);
  return settled_length(spec, keeps ? std::max(previous, length) : length);
}

std::vector<Length> thresholds(const Spec& spec) {
  const Schedule& s = spec.schedule;
  std::vector<Length> lengths{s.original_max_position_embeddings,
                              times(s.factor, s.original_max_position_embeddings),
                              spec.max_position_embeddings, s.center};
  std::erase(lengths, 0);
  return lengths;
}

Length position_reach(const Spec& spec) {
  if (spec.schedule.family() != ScheduleKind::xpos) return kPositionLimit;
  return static_cast<Length>(kXposReach * spec.schedule.scale_base);
}

Length last_position(const Spec& spec) {
  const Schedule& s = spec.schedule;
  Length context = spec.max_position_embeddings;
  if (context == 0) return position_reach(spec);
  if (s.family() == ScheduleKind::dynamic) {
    const bool has_a_table = s.kind == ScheduleKind::dynamic_vllm;
    context = times(has_a_table ? s.factor : std::max(s.factor, 2.0), context);
  } else if (s.family() == ScheduleKind::yarn) {
    // YaRN is often switched on by hand, with max_position_embeddings left as it was.
    context = std::max(context, times(s.factor, s.original_max_position_embeddings));
  }
  return std::min(context - 1, position_reach(spec));
}

}  // namespace ropecheck
