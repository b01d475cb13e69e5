#include "harness/cases/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "reference/bounds.hpp"
#include "reference/steady_frequency.hpp"

namespace ropecheck {

namespace {

void keep_least(std::optional<Index>& least, std::optional<Index> other) {
  if (other) least = std::min(least.value_or(*other), *other);
}

}  // namespace

bool Coverage::note_call(const SentCall& sent, Index stored, const Bounds& bounds,
                         bool measurable) {
  const std::vector<Trait>& all = all_traits();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (sent.tokens() == 0 ? all[i].name == kEmptyTrait : all[i].is_in(sent)) traits.set(i);
  }
  if (sent.tokens() == 0) return false;
  bool reaches_far = false;
  const std::vector<Index> positions = sent.call.positions_after(stored);
  for (Index i = 0; i < std::ssize(positions); ++i) {
    const Index position = positions[i];
    const auto axis = static_cast<int>(i / (sent.call.batch * sent.call.tokens));
    const auto distance = static_cast<Index>(std::fabs(bounds.form().coordinate(axis, position)));
    const bool is_near = bounds.resolves(position, axis);
    if (is_near || (measurable && steady_plane(bounds, position, axis))) {
      reaches_far |= !is_near;
      ++resolved_tokens;
      farthest_resolved = std::max(farthest_resolved, distance);
    } else {
      ++unresolved_tokens;
      keep_least(nearest_unresolved, distance);
      if (bounds.resolves(0, axis)) {
        keep_least(nearest_too_far, distance);
      } else {
        ++slow_tokens;
      }
    }
  }
  if (bounds.angle_error().is_ambiguous()) ++ambiguous_calls;
  schedules.set(static_cast<std::size_t>(sent.spec.schedule.kind));
  most_tokens = std::max(most_tokens, sent.call.sent_tokens());
  most_elements = std::max(most_elements, sent.query_vectors() * sent.spec.head_dim);
  return reaches_far;
}

bool Coverage::saw(std::string_view trait) const {
  return traits.test(std::ranges::find(all_traits(), trait, &Trait::name) - all_traits().begin());
}

Index Coverage::declined_cases() const {
  Index total = 0;
  for (const auto& [reason, count] : declined) total += count;
  return total;
}

Coverage& Coverage::operator+=(const Coverage& other) {
  for (const auto count :
       {&Coverage::cases, &Coverage::judged, &Coverage::waivable, &Coverage::refused_empty,
        &Coverage::without_room, &Coverage::calls, &Coverage::launches, &Coverage::compared,
        &Coverage::unverified, &Coverage::unrelated_calls, &Coverage::ambiguous_calls,
        &Coverage::resolved_tokens, &Coverage::unresolved_tokens, &Coverage::slow_tokens,
        &Coverage::bit_identical, &Coverage::bit_different}) {
    this->*count += other.*count;
  }
  for (const auto& [reason, count] : other.declined) declined[reason] += count;
  add_parts(judged_parts, other.judged_parts);
  add_parts(declined_parts, other.declined_parts);
  worst_ratio = std::max(worst_ratio, other.worst_ratio);
  for (const auto most : {&Coverage::farthest_resolved, &Coverage::most_tokens,
                          &Coverage::most_elements, &Coverage::most_calls}) {
    this->*most = std::max(this->*most, other.*most);
  }
  keep_least(nearest_unresolved, other.nearest_unresolved);
  keep_least(nearest_too_far, other.nearest_too_far);
  nonfinite_left_plane |= other.nonfinite_left_plane;
  traits |= other.traits;
  schedules |= other.schedules;
  return *this;
}

}  // namespace ropecheck
