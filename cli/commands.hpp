// The subcommands. Each sets the exit status when it runs, or throws InputError.
#pragma once

#include "cli/options.hpp"

namespace ropecheck {

constexpr int kExitPassed = 0;
constexpr int kExitFindings = 1;
constexpr int kExitNotJudged = 2;

/// Adds a subcommand that gives its arguments to `run`. Returns both, for its options to be added.
template <class Given, class Arguments = std::remove_cvref_t<Given>>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, int& status, int (*run)(Given),
                                             const std::string& name, const std::string& summary) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(name, summary);
  command.callback([arguments, run, &status] { status = run(*arguments); });
  return {command, *arguments};
}

void add_check(CLI::App& app, int& status);
void add_audit(CLI::App& app, int& status);
void add_fuzz(CLI::App& app, int& status);
void add_replay(CLI::App& app, int& status);
void add_identify(CLI::App& app, int& status);
/// `words` is the command line after the program's name.
void add_report(CLI::App& app, int& status, const std::vector<std::string>& words);
void add_spec(CLI::App& app, int& status);
void add_vectors(CLI::App& app, int& status);
void add_verify(CLI::App& app, int& status);
void add_cause(CLI::App& app, int& status);
void add_init(CLI::App& app, int& status);
void add_list(CLI::App& app, int& status);
/// --include-dir and --cmake-dir.
void add_installed_folders(CLI::App& app);

}  // namespace ropecheck
