#include "properties/search/replay.hpp"

#include "properties/search/verdict.hpp"

namespace ropecheck {
namespace {

void adapt(const Declaration& declaration, const Property& property, Case& c) {
  c = regrouped_for(declaration, c);
  Objection found = objection(declaration, c);
  if (!found && property.inapplicable != nullptr) found = property.inapplicable(declaration);
  if (found) throw InputError("the case does not apply to this target: " + *found);
  const bool takes_scripts = property.aim.cache_script || property.aim.cache_shifts;
  if (c.calls.front().operation != Operation::rotate && !takes_scripts) {
    throw InputError("the case has cache operations, which " + std::string(property.name) +
                     " does not judge");
  }
  if (c.calls.size() > 1 && c.calls.front().operation == Operation::rotate &&
      !property.aim.several_calls) {
    throw InputError("the case has several calls, and " + std::string(property.name) +
                     " judges one");
  }
}

}  // namespace

Outcome replay(Target& target, Reproducer& reproducer, Seconds timeout) {
  const Property& property = find_property(reproducer.property);
  for (Case& c : reproducer.earlier) adapt(target.declaration(), property, c);
  adapt(target.declaration(), property, reproducer.failing);

  const Conditions conditions{reproducer.demands, Authority::multiprecision, timeout};
  Outcome outcome =
      run_afresh(target, conditions, property, reproducer.earlier, reproducer.failing);
  // A case with no elements can only crash, so there returning is the pass.
  const bool empty = outcome.tally.saw(Feature::empty);
  if (outcome.tally.judged == 0 && !empty) {
    throw InputError("the case judged nothing: " + why_nothing_was_judged(outcome.tally));
  }
  if (outcome.failure) reproducer.failure = *outcome.failure;
  return outcome;
}

}  // namespace ropecheck
