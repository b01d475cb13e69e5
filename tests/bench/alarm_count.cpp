// alarm_count KERNEL CASES: generated cases of `reference` on a correct built-in kernel that norms.
// So that a million fit into minutes, they are small, and each shape gets several data and weights.
#include <fmt/core.h>

#include "harness/cases/case_file.hpp"
#include "properties/generators/generator.hpp"
#include "properties/support/trial.hpp"
#include "tests/support/targets.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace ropecheck;
  constexpr Index kMostElements = 2048;
  constexpr Index kSeedsToACase = 8;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto target = in_this_process(words.at(0));
  const Index wanted = std::stoll(words.at(1));
  const Property& property = find_property("reference");
  Coverage total;
  Case c;
  for (Index index = 0, drawn = 0; total.judged < wanted; ++index) {
    if (index % kSeedsToACase == 0) {
      do {
        c = generate_case(target->declaration(), property, 1, drawn++, CaseScale::ordinary);
      } while (c.calls.front().sent_elements(c.spec) > kMostElements);
    }
    c.calls.front().data.seed = c.calls.front().norm.seed = index + 1;
    const Outcome outcome = run_case(*target, {}, property, c);
    if (outcome.failure) {
      fmt::print("{}", format_case_file({std::string(property.name), {}, {}, c, *outcome.failure}));
      return 1;
    }
    total += outcome.coverage;
  }
  fmt::print("{}: no alarm in {} judged cases and {} elements; worst error/bound {:.3f}\n",
             words.at(0), total.judged, total.compared, total.worst_ratio);
  return 0;
}
