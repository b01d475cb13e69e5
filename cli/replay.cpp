#include "properties/search/replay.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/targets.hpp"
#include "properties/core/case_file.hpp"
#include "properties/search/investigation.hpp"
#include "report/text.hpp"

namespace ropecheck {

int replay_command(const ReplayArguments& arguments) {
  Reproducer reproducer = load_case(arguments.file);
  const std::unique_ptr<Target> target = open_target(arguments.target);
  if (arguments.precision) {
    reproducer.demands.precision =
        parse_precision(*arguments.precision, target->declaration().precision);
  }
  Outcome outcome;
  Diagnosis diagnosis;
  try {
    outcome = replay(*target, reproducer, Seconds(arguments.timeout));
    if (outcome.failure)
      diagnosis = find_cause(*target, target->declaration(),
                             {.demands = reproducer.demands, .timeout = Seconds(arguments.timeout)},
                             {reproducer, true});
  } catch (const CaseInFlight&) {
    return kExitFindings;  // The caller died of it, and the case is already a file.
  }
  fmt::print("{}",
             text_replay(reproducer, outcome.failure ? std::optional(diagnosis) : std::nullopt,
                         outcome.tally));
  return outcome.failure ? kExitFindings : kExitPassed;
}

}  // namespace ropecheck
