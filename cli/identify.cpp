#include "properties/diagnosis/identify.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/targets.hpp"
#include "properties/core/model_source.hpp"
#include "report/identity.hpp"

namespace ropecheck {

int identify_command(const IdentifyArguments& arguments) {
  std::optional<Spec> spec;
  if (arguments.model.source) {
    const Model model = load_model(*arguments.model.source, arguments.model.overrides);
    if (model.layers.size() > 1)
      throw InputError("this model has several types of layer; name one with --layer-type");
    spec = model.layers.front().spec;
  }
  const std::unique_ptr<Target> target = open_target(arguments.target);
  const Declaration& declaration = target->declaration();
  if (spec && spec->axes != Axes::single)
    narrowed(declaration, {"default", *spec});  // It decides the shape of the call.
  const Identity identity = identify(*target, {.timeout = Seconds(arguments.timeout)}, spec);
  const std::string& name = arguments.target.name;
  fmt::print(arguments.json == "-" ? stderr : stdout, "{}", identity_text(name, identity));
  if (!arguments.json.empty()) deliver(arguments.json, identity_report(name, identity));
  return kExitPassed;
}

}  // namespace ropecheck
