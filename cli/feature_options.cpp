#include "cli/feature_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reference/names.hpp"

namespace ropecheck {
namespace {

constexpr const char* kAsDeclared = "As the declaration of this name";

template <Named Choice>
std::string choices() {
  return fmt::format("{}", fmt::join(names(Choice{}), ", "));
}

CLI::Option* add_field(CLI::App& group, const std::string& flag, bool& value) {
  return group.add_flag(flag, value, kAsDeclared);
}

template <Named Choice>
CLI::Option* add_field(CLI::App& group, const std::string& flag, Choice& value) {
  const auto read = [&value, flag](const std::string& text) {
    value = parse_name<Choice>(text, flag);
  };
  return group.add_option_function<std::string>(flag, read, choices<Choice>())->type_name("NAME");
}

template <Named Choice>
CLI::Option* add_field(CLI::App& group, const std::string& flag, std::vector<Choice>& values) {
  const auto read = [&values, flag](const std::vector<std::string>& texts) {
    values.clear();
    for (const std::string& text : texts) values.push_back(parse_name<Choice>(text, flag));
  };
  return group
      .add_option_function<std::vector<std::string>>(flag, read, "Any of " + choices<Choice>())
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME");
}

CLI::Option* add_field(CLI::App& group, const std::string& flag, std::vector<int>& values) {
  return group.add_option(flag, values, kAsDeclared)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("N");
}

template <class Number>
requires std::is_arithmetic_v<Number> CLI::Option* add_field(CLI::App& group,
                                                             const std::string& flag,
                                                             Number& value) {
  return group.add_option(flag, value, kAsDeclared)->type_name("N");
}

}  // namespace

void add_feature_options(CLI::App& command, Declaration& declaration) {
  const char* group = "Fused kernels (docs/fused.md)";
  const auto add = [&](std::string key, auto& value) {
    std::ranges::replace(key, '_', '-');
    // Files do not show where tensors lie in memory.
    if (key != "packed") add_field(command, "--" + key, value)->group(group);
  };
  add("tensors", declaration.tensors);
  add("output_dtypes", declaration.outputs);
  add("converts", declaration.converts);
  const auto add_all = [&](const auto&... field) {
    (add(field.key, declaration.*field.member), ...);
  };
  std::apply(add_all, fields(static_cast<const FusedDeclaration*>(nullptr)));
  group = "Positions (docs/positions.md)";
  add("table_layout", declaration.table_layout);
  std::apply(add_all, fields(static_cast<const PositionalDeclaration*>(nullptr)));
}

}  // namespace ropecheck
