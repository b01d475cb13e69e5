#include "engine/identity/identify.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/targets.hpp"
#include "harness/cases/model_fit.hpp"
#include "report/identity.hpp"

namespace ropecheck {
namespace {

struct IdentifyArguments {
  TargetArguments target;
  ModelArguments model;
  std::optional<double> timeout;
  std::string json;
};

int identify_command(const IdentifyArguments& arguments) {
  std::optional<Spec> spec;
  if (arguments.model.source) spec = only_spec(model_or_overrides(arguments.model));
  const std::unique_ptr<Target> target = open_target(arguments.target);
  const Declaration& declaration = target->declaration();
  if (spec && spec->axis_count() > 1)
    narrowed(declaration, {"default", *spec});  // It decides the shape of the call.
  const Conditions conditions{.timeout = timeout_or_default(arguments.timeout)};
  const Identity identity = identify(*target, conditions, spec);
  const std::string& name = arguments.target.name;
  fmt::print(text_stream({arguments.json}), "{}", identity_text(name, identity));
  if (!arguments.json.empty()) deliver(arguments.json, identity_report(name, identity));
  return kExitPassed;
}

}  // namespace

void add_identify(CLI::App& app, int& status) {
  auto [identify, arguments] = add_command(app, status, identify_command, "identify",
                                           "Measure what a kernel computes, and how precisely");
  add_target(identify, arguments.target);
  add_model(identify, arguments.model);
  add_timeout(identify, arguments.timeout);
  add_option(identify, "--json FILE", arguments.json, "Write it as JSON; - is standard output");
  identify.footer(R"(Examples:
  ropecheck identify mine.py:rope
  ropecheck identify ./libmine.so --model gpt-oss)");
}

}  // namespace ropecheck
