// What `check` and `fuzz` do alike, before and after their search.
#pragma once

#include <cstdio>

#include "cli/commands.hpp"
#include "properties/search/gate.hpp"

namespace ropecheck {

/// All that needs no target. Throws InputError.
GateOptions options_from(const JudgingArguments& arguments);

/// Completes the options from the target's declaration, and prints the heading.
void begin_run(const JudgingArguments& arguments, const Declaration& declaration,
               std::string_view level, GateOptions& options);

/// Where text goes: standard output, unless a report does.
std::FILE* text_stream(const JudgingArguments& arguments);

/// Prints and writes the reports, and returns the exit status.
int end_run(const JudgingArguments& arguments, const Result& result);

}  // namespace ropecheck
