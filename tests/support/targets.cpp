#include "tests/support/targets.hpp"

#include <algorithm>

#include "harness/cases/case_file.hpp"
#include "harness/plugins/plugin_target.hpp"
#include "harness/processes/worker_target.hpp"
#include "properties/generators/generator.hpp"
#include "properties/support/trial.hpp"

namespace ropecheck {

const Builtin& builtin(const std::string& name) {
  const Builtin* found = find_builtin(name);
  return found != nullptr ? *found : throw std::out_of_range(name);
}

std::vector<std::string> builtins_named(const std::string& prefix) {
  std::vector<std::string> found;
  for (const Builtin& each : builtins()) {
    if (each.name.starts_with(prefix)) found.push_back(each.name);
  }
  return found;
}

std::vector<std::string> builtins_named(const std::string& prefix, bool are_fused) {
  std::vector<std::string> found = builtins_named(prefix);
  std::erase_if(found, [&](const std::string& name) {
    return in_this_process(name)->declaration().is_fused() != are_fused;
  });
  return found;
}

std::vector<std::string> faults_that_need(Needs needs) {
  std::vector<std::string> faults = builtins_named("fault:");
  std::erase_if(faults, [&](const std::string& fault) { return builtin(fault).needs != needs; });
  return faults;
}

std::unique_ptr<Target> in_this_process(const std::string& name) {
  return std::make_unique<PluginTarget>(builtin(name).open());
}

std::unique_ptr<Target> in_a_worker(const std::string& name) {
  return std::make_unique<WorkerTarget>(
      name, std::vector<std::string>{ROPECHECK_COMMAND, "worker", name});
}

Result gate(const std::string& name, const GateOptions& options) {
  return run_gate(
      *in_a_worker(name), [&] { return in_a_worker(name); }, options);
}

Coverage expect_no_alarm(Target& target, Index cases_per_property) {
  const Declaration& declaration = target.declaration();
  Coverage total;
  for (const Property* property : all_properties()) {
    if (property->why_not(declaration)) continue;
    Coverage coverage;
    for (Index index = 0; index < std::min(cases_per_property, property->cases / 4); ++index) {
      const Case c = generate_case(declaration, *property, 1, index, CaseScale::ordinary);
      const Outcome outcome = run_case(target, {}, *property, c);
      coverage += outcome.coverage;
      if (!outcome.failure) continue;
      ADD_FAILURE() << format_case_file({std::string(property->name), {}, {}, c, *outcome.failure});
      return total;
    }
    EXPECT_GT(coverage.judged, 0) << property->name;
    total += coverage;
  }
  return total;
}

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(
      name, [](char c) { return c == ':' || c == '-'; }, '_');
  return name;
}

}  // namespace ropecheck
