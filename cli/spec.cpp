#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "properties/core/model_source.hpp"
#include "report/model.hpp"

namespace ropecheck {

int spec_command(const SpecArguments& arguments) {
  const std::string& source = arguments.model.source.value();
  const Model model = load_model(source, arguments.model.overrides);
  fmt::print(arguments.json == "-" ? stderr : stdout, "{}", model_text(source, model, true));
  if (!arguments.json.empty()) deliver(arguments.json, spec_report(model));
  return kExitPassed;
}

}  // namespace ropecheck
