// The phrases that every report shares.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/results/result.hpp"

namespace ropecheck {

/// Valid UTF-8 with no control character but the newline, so that it cannot drive a terminal or
/// break an XML file. What it replaces is shown as an escape.
std::string printable(std::string_view text);

/// Printable text on one line: newlines are shown as escapes too.
std::string one_line(std::string_view text);

/// One shell word.
std::string shell_quoted(std::string_view word);

/// "1 token", "2 tokens".
std::string counted(Index count, std::string_view noun);

/// All but its schedule.
std::string describe(const Spec& spec);
std::string describe(const Schedule& schedule);

/// The spec, then a line for each call.
std::vector<std::string> describe(const Case& c);
/// Its case, or the layer and the scenario of an audit.
std::vector<std::string> describe_input(const Reproducer& reproducer);

/// Where a finding's case came from.
std::string history_of(const Finding& finding);

struct PropertyFinding {
  const PropertyResult* property;
  const Finding* finding;
};
/// The findings that one fault has caused, the one to show first.
using Fault = std::vector<PropertyFinding>;

/// Of a result's findings, or of those that were waived.
std::vector<Fault> faults_of(
    const Result& result, std::vector<Finding> PropertyResult::*list = &PropertyResult::findings);
/// Its cause, or else what went wrong.
std::string summary_of(const Finding& finding);
/// A line with the fault's other properties, or nothing.
std::string also_broken(const Fault& fault);

/// The target, and the model if there is one.
std::string title_of(const Result& result);
std::string unused_waiver_text(const Results& results, const Waiver& waiver);

/// The target as a command line names it.
std::string target_arguments(std::string_view name, bool is_emulated);
inline std::string target_arguments(const Result& result) {
  return target_arguments(result.target, result.declaration.is_emulated()) + result.target_flags;
}

/// The case, what was measured, and how to see it again on `target_arguments`. `file` may be empty.
std::vector<std::string> describe(const Reproducer& reproducer, std::string_view file,
                                  std::string_view target, const Diagnosis& diagnosis = {});

}  // namespace ropecheck
