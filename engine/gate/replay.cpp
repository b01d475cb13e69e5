#include "engine/gate/regressions.hpp"

#include "engine/gate/verdict.hpp"

namespace ropecheck {
namespace {

void adapt(const Declaration& declaration, const Property& property, Case& c) {
  c = regrouped_for(declaration, c);
  Objection found = objection(declaration, c);
  if (!found) found = property.why_not(declaration);
  if (found) throw InputError("the case does not apply to this target: " + *found);
  if ((found = property.why_not(declaration, c))) throw InputError(*found);
}

}  // namespace

Outcome replay(Target& target, Reproducer& reproducer, Seconds timeout,
               std::span<const Waiver> waivers) {
  const Property& property = find_property(reproducer.property);
  for (Case& c : reproducer.earlier) adapt(target.declaration(), property, c);
  adapt(target.declaration(), property, reproducer.failing);

  const Conditions conditions{reproducer.demands, Authority::multiprecision, timeout, {}, waivers};
  Outcome outcome =
      run_afresh(target, conditions, property, reproducer.earlier, reproducer.failing);
  // Where the case has no elements, or was saved for a crash or a NaN, returning is the pass.
  const FailureKind kind = reproducer.failure.kind;
  const bool needs_values = kind == FailureKind::value || kind == FailureKind::bits;
  const bool returned = outcome.coverage.saw(kEmptyTrait) || outcome.coverage.refused_empty > 0 ||
                        (!needs_values && outcome.coverage.calls > 0);
  if (outcome.coverage.judged == 0 && !returned) {
    throw InputError("the case judged nothing: " + why_nothing_was_judged(outcome.coverage));
  }
  if (outcome.failure) reproducer.failure = *outcome.failure;
  return outcome;
}

}  // namespace ropecheck
