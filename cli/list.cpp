#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/python_targets.hpp"
#include "cli/targets.hpp"
#include "engine/audit/scenarios.hpp"
#include "impl/builtins.hpp"
#include "properties/support/property.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {
namespace {

NAMED_ENUM(Topic, targets, adapters, faults, properties, precisions, schedules, presets, scenarios);

void row(std::string_view name, std::string_view summary) {
  fmt::print("  {:<32}{}\n", name, summary);
}

std::string summary_of(const Model& model) {
  std::string text;
  for (const Layer& layer : model.layers) {
    const Spec& spec = layer.spec;
    text += fmt::format("{}{} of {} channels, base {}, {}", text.empty() ? "" : "; ",
                        spec.rotary_dim, spec.head_dim, spec.base, name(spec.schedule.kind));
  }
  return text;
}

void list(Topic topic) {
  fmt::print("{}:\n", name(topic));
  if (topic == Topic::properties) {
    for (const Property* property : all_properties()) row(property->name, property->statement);
  } else if (topic == Topic::adapters) {
    for (const Module& module : kModules) {
      row(module.name, std::filesystem::exists(module.path())
                           ? std::string(module.summary)
                           : fmt::format("not built: {}", module.needs));
    }
    for (const PythonAdapter& adapter : python_adapters()) row(adapter.name, adapter.summary);
  } else if (topic == Topic::schedules) {
    for (const ScheduleKind kind : all_values<ScheduleKind>())
      row(name(kind), rule_of(kind).summary);
  } else if (topic == Topic::presets) {
    for (const Preset& preset : presets())
      row(preset.name, summary_of(read_model(preset.config_json)));
  } else if (topic == Topic::scenarios) {
    for (const audit::Family& family : audit::families()) row(family.name, family.summary);
  } else if (topic == Topic::precisions) {
    for (const NamedPrecision& precision : named_precisions())
      row(precision.name, precision.summary);
  } else {
    for (const Builtin& builtin : builtins()) {
      const std::array needs{"", " (needs --level deep)", " (needs asan:)", " (needs fuzz)"};
      if (builtin.caught_by.empty() == (topic == Topic::targets))
        row(builtin.name, builtin.summary + needs.at(static_cast<std::size_t>(builtin.needs)));
    }
  }
}

int list_command(const std::string& topic) {
  if (topic.empty()) {
    for (const Topic each : all_values<Topic>()) list(each);
  } else {
    list(parse_name<Topic>(topic, "topic"));
  }
  return kExitPassed;
}

}  // namespace

void add_list(CLI::App& app, int& status) {
  auto [list, topic] = add_command(app, status, list_command, "list",
                                   "Name the targets, adapters, faults, properties, precisions, "
                                   "schedules, presets and scenarios");
  add_option(list, "TOPIC", topic, "Just one of those");
  list.footer("Examples:\n  ropecheck list\n  ropecheck list properties");
}

}  // namespace ropecheck
