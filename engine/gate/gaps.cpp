#include "engine/gate/verdict.hpp"

#include <algorithm>

#include "engine/gate/plan.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

std::string why_not_completed(const Result& result) {
  return result.total.declined.empty() ? "no such call was completed"
                                       : "declined, or never completed";
}

std::string why_not_exercised(const Result& result, const Trait& trait) {
  if (const Objection reason = kind_of(result.declaration).why_not_exercised()) return *reason;
  if (!trait.is_declared(result.declaration)) return "not declared";
  if (trait.name == kEmptyTrait && result.total.refused_empty > 0) return "refused";
  if (result.shard.count > 1) return "not in this shard";
  if (result.cases_left > 0) return "the time ran out";
  const bool is_huge = trait.scope == TraitScope::huge_call;
  const bool is_deep =
      is_huge || (trait.scope == TraitScope::long_call && !can_sample(result.declaration));
  const bool is_large =
      is_huge || trait.scope == TraitScope::long_call || trait.scope == TraitScope::big_call;
  if (is_large && result.declaration.attends()) return "attention costs too much";
  if (is_huge && result.declaration.writes_cache()) return "a cache is judged whole";
  if (is_large && result.declaration.max_tokens != 0) return "limited by max_tokens";
  if (is_large && result.fuzzing) return "fuzzed cases are small; run check";
  if (is_deep && result.level != Level::deep) return "needs --level deep";
  if ((is_large && result.total.without_room > 0) ||
      (is_huge && !can_afford_huge(result.declaration)))
    return "needs more memory";
  return why_not_completed(result);
}

void add_schedule_gaps(const Result& result, std::vector<Gap>& gaps) {
  const std::vector<ScheduleKind>& kinds = result.declaration.schedules;
  for (const ScheduleKind kind : all_values<ScheduleKind>()) {
    const std::string feature = "schedule " + std::string(name(kind));
    if (std::ranges::count(kinds, kind) > 0) {
      if (!result.total.schedules.test(static_cast<std::size_t>(kind)))
        gaps.push_back({feature, why_not_completed(result)});
    } else if (family_of(kind) == kind && kinds != Declaration{}.schedules &&
               std::ranges::count(kinds, kind, family_of) == 0) {
      gaps.push_back({feature, "not declared"});
    }
  }
  if (kinds == Declaration{}.schedules) gaps.push_back({"scaled schedules", "not declared"});
}

}  // namespace

std::vector<Gap> gaps_of(const Result& result) {
  const Declaration& declaration = result.declaration;
  const bool fixed = result.model || declaration.spec;
  const bool has_axes = declaration.axes != Declaration{}.axes;
  std::vector<Gap> gaps;
  for (const Trait& trait : all_traits()) {
    const bool of_axes = trait.scope == TraitScope::several_axes;
    if (result.total.saw(trait.name) || (fixed && (of_axes || trait.scope == TraitScope::spec)))
      continue;
    // One entry stands for all that need several axes, and none for what few kernels have.
    if (((of_axes && !has_axes) || trait.scope == TraitScope::specialised) &&
        !trait.is_declared(declaration))
      continue;
    gaps.push_back({trait.name, why_not_exercised(result, trait)});
  }
  if (fixed) return gaps;
  if (!has_axes) gaps.push_back({"several axes", "not declared"});
  add_schedule_gaps(result, gaps);
  return gaps;
}

}  // namespace ropecheck
