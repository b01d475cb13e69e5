#include "engine/gate/redeclared.hpp"

#include "properties/generators/generator.hpp"
#include "properties/support/trial.hpp"

namespace ropecheck {
namespace {

constexpr Index kCasesTried = 48;

}  // namespace

bool passes_as(const Declaration& declaration, Target& kernel, const Conditions& conditions) {
  Redeclared target(kernel, declaration);
  Coverage total;
  for (const char* name : {"reference", "orthogonality", "spectrum", "pass-through"}) {
    const Property& property = find_property(name);
    if (property.why_not(declaration)) continue;
    for (Index i = 0; i < kCasesTried; ++i) {
      const Case c = generate_case(declaration, property, 0, i, CaseScale::ordinary);
      Outcome outcome = run_case(target, conditions, property, c);
      if (outcome.failure) return false;
      note_parts(declaration, c, outcome.coverage);
      total += outcome.coverage;
    }
  }
  return total.judged > 0 && std::ranges::includes(total.judged_parts, total.declined_parts);
}

}  // namespace ropecheck
