#include "properties/support/trial.hpp"
#include "properties/support/expect.hpp"

namespace ropecheck {
namespace {

Outcome outcome_of(Target& target, const Conditions& conditions, const Property& property,
                   const Case& c) {
  Session session(target, conditions, c.spec, c.calls.front().length(), c.table_dtype);
  Outcome outcome;
  try {
    property.run(session, c);
    expect_steady_frequencies(session);
    session.close();
    outcome.coverage = session.coverage();
    const bool sharp = !property.needs_angles || outcome.coverage.resolved_tokens > 0;
    outcome.coverage.judged = outcome.coverage.compared > 0 && sharp ? 1 : 0;
  } catch (const Violation& violation) {
    outcome = {violation.failure, session.coverage()};
    outcome.failure->waiver = session.waivers().line_for(property.name, violation.failure.kind);
    outcome.coverage.judged = 1;
    target.destroy(conditions.timeout);
  } catch (const Declined& declined) {
    outcome.coverage.declined[declined.reason.empty() ? "no reason given" : declined.reason] = 1;
    target.destroy(conditions.timeout);
  } catch (const NoRoom&) {
    outcome.coverage.without_room = 1;
    target.destroy(conditions.timeout);
  } catch (const RefusedEmpty&) {
    outcome.coverage.refused_empty = 1;
    target.destroy(conditions.timeout);
  }
  const FailureKind kind = outcome.failure ? outcome.failure->kind : FailureKind::value;
  if (session.waivers().line_for(property.name, kind) != 0)
    outcome.coverage.waivable = outcome.coverage.judged;
  outcome.coverage.cases = 1;
  return outcome;
}

}  // namespace

Outcome run_case(Target& target, const Conditions& conditions, const Property& property,
                 const Case& c) {
  try {
    return outcome_of(target, conditions, property, c);
  } catch (const TargetLost& lost) {
    Failure failure{FailureKind::crash, "the call returns",
                    "the process that called the kernel died"};
    if (lost.last_reply) failure = failure_of(*lost.last_reply, nullptr, conditions.timeout);
    throw CaseInFlight{{std::string(property.name), conditions.demands, {}, c, failure},
                       lost.last_reply.has_value()};
  }
}

Outcome run_afresh(Target& target, const Conditions& conditions, const Property& property,
                   std::span<const Case> earlier, const Case& c) {
  target.refresh();
  Conditions hurried = conditions;
  hurried.authority = Authority::fast;
  for (const Case& before : earlier) run_case(target, hurried, property, before);
  return run_case(target, conditions, property, c);
}

}  // namespace ropecheck
