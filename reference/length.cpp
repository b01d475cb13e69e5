#include "reference/length.hpp"

#include <algorithm>

namespace ropecheck {

Length length_of(std::span<const Length> positions) {
  return positions.empty() ? 0 : std::max<Length>(std::ranges::max(positions) + 1, 0);
}

bool depends_on_length(ScheduleKind kind) { return rule_of(kind).settled_length != nullptr; }

bool turns_continuously(const Spec& spec) {
  return !rule_of(spec.schedule.kind).decays && !depends_on_length(spec.schedule.kind);
}

void require_continuous(const Spec& spec) {
  require(turns_continuously(spec),
          "schedule " + std::string(name(spec.schedule.kind)) + " needs whole positions");
}

Length settled_length(const Spec& spec, Length length) {
  const auto settle = rule_of(spec.schedule.kind).settled_length;
  return settle != nullptr ? settle(spec, length) : 0;
}

Length length_after(const Spec& spec, Length previous, Length length) {
  const bool keeps = rule_of(spec.schedule.kind).keeps_longest(spec, length);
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
  const auto reach = rule_of(spec.schedule.kind).reach;
  return reach != nullptr ? reach(spec) : kPositionLimit;
}

Length last_position(const Spec& spec) {
  if (spec.max_position_embeddings == 0) return position_reach(spec);
  const auto extended = rule_of(spec.schedule.kind).context;
  const Length context = extended != nullptr ? extended(spec) : spec.max_position_embeddings;
  return std::min(context - 1, position_reach(spec));
}

}  // namespace ropecheck
