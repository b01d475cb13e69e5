#include <fmt/core.h>

#include "cli/judging.hpp"
#include "cli/progress_line.hpp"
#include "cli/targets.hpp"
#include "properties/checks/trial.hpp"
#include "properties/core/case_file.hpp"
#include "report/text.hpp"

namespace ropecheck {
namespace {

std::string progress_text(const Progress& progress) {
  return fmt::format("{:3}%  {}/{} cases  {}{}", 100 * progress.done / progress.total,
                     progress.done, progress.total, progress.property,
                     progress.shrinking ? ": shrinking a failure" : "");
}

void save_findings(Result& result, const std::string& folder) {
  try {
    for (PropertyResult& property : result.properties) {
      for (Finding& finding : property.findings)
        finding.file = save_case(folder, finding.reproducer);
    }
  } catch (const InputError& error) {
    result.problems.emplace_back(error.what());
  }
}

}  // namespace

int check_command(const CheckArguments& arguments) {
  const std::string& name = arguments.target.name;
  GateOptions options = options_from(arguments);
  options.level = parse_name<Level>(arguments.level, "level");
  const std::unique_ptr<Target> target = open_target(arguments.target);
  begin_run(arguments, target->declaration(), arguments.level, options);

  Result result;
  try {
    const ProgressLine line;
    result = run_gate(
        *target, [&] { return open_target(arguments.target); }, options,
        [&](const Progress& progress) { line.show(progress_text(progress)); });
  } catch (const CaseInFlight& lost) {
    const std::string file =
        std::filesystem::absolute(save_case(arguments.findings, lost.reproducer));
    dprintf(arguments.target.attach.back(), "%s", text_lost(lost.reproducer, file, name).c_str());
    return kExitFindings;
  }
  result.target = name;
  save_findings(result, arguments.findings);
  return end_run(arguments, result);
}

}  // namespace ropecheck
