// The one place where errors become exit status 2.
#include <malloc.h>

#include <csignal>

#include "cli/commands.hpp"
#include "cli/targets.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

/// Hidden: the engine starts it.
void add_worker(CLI::App& app) {
  const auto target = std::make_shared<std::string>();
  CLI::App& worker = *app.add_subcommand("worker")->group("");
  worker.add_option("TARGET", *target)->required();
  worker.callback([target] { serve_target(*target); });
}

/// Large cases would otherwise spend much of their time faulting the same pages back in.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 64 << 20);  // Or a thread's heap is unmapped whenever it is empty.
}

int run(int argc, char** argv) {
  keep_freed_memory();
  std::signal(SIGXFSZ, SIG_IGN);  // So that a quota is an error with a message.
  CLI::App app("Checks RoPE kernels against an exact reference, with derived error bounds.",
               "ropecheck");
  app.set_version_flag("--version", "ropecheck " ROPECHECK_VERSION);
  add_installed_folders(app);
  app.require_subcommand(0, 1);
  int status = kExitPassed;
  add_check(app, status);
  add_audit(app, status);
  add_fuzz(app, status);
  add_replay(app, status);
  add_identify(app, status);
  add_report(app, status, {argv + 1, argv + argc});
  add_spec(app, status);
  add_vectors(app, status);
  add_verify(app, status);
  add_init(app, status);
  add_list(app, status);
  add_cause(app, status);
  add_worker(app);
  app.footer(R"(Examples:
  ropecheck check cpu                        our own kernel passes
  ropecheck check fault:row-zero-positions   a planted fault is caught
  ropecheck init python                      an adapter to start from; or c, or cuda
  ropecheck check ./libmine.so               your kernel, through a C plug-in
  ropecheck check mine.py:rope               your kernel, as a Python function
  ropecheck audit path/to/model              a whole transformers model

Exit status: 0 passed, 1 findings, 2 could not judge.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty()) throw InputError("no command was given; see --help");
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw InputError("cannot write to standard output");
  return status;
}

int complain(const char* kind, const std::exception& error) {
  const std::string line = one_line(error.what());
  std::fprintf(stderr, "ropecheck: %s%s\n", kind, line.c_str());
  return kExitNotJudged;
}

}  // namespace
}  // namespace ropecheck

int main(int argc, char** argv) {
  try {
    return ropecheck::run(argc, argv);
  } catch (const ropecheck::InputError& error) {
    return ropecheck::complain("", error);
  } catch (const std::system_error& error) {
    return ropecheck::complain("", error);
  } catch (const std::exception& error) {
    return ropecheck::complain("internal error, not the kernel's fault: ", error);
  }
}
