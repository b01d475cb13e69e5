// The subcommands. Each sets the exit status when it runs, or throws InputError.
#pragma once

#include "cli/options.hpp"

namespace ropecheck {

constexpr int kExitPassed = 0;
constexpr int kExitFindings = 1;
constexpr int kExitNotJudged = 2;

void add_check(CLI::App& app, int& status);
void add_fuzz(CLI::App& app, int& status);
void add_replay(CLI::App& app, int& status);
void add_identify(CLI::App& app, int& status);
/// `words` is the command line after the program's name.
void add_report(CLI::App& app, int& status, const std::vector<std::string>& words);
void add_spec(CLI::App& app, int& status);
void add_vectors(CLI::App& app, int& status);
void add_verify(CLI::App& app, int& status);
void add_init(CLI::App& app);
void add_list(CLI::App& app, int& status);

}  // namespace ropecheck
