// Arguments, help, and the one place where errors become exit status 2.
#include <malloc.h>

#include <CLI/CLI.hpp>

#include <charconv>

#include "cli/commands.hpp"
#include "cli/targets.hpp"
#include "reference/names.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

constexpr const char* kPrecisionHelp =
    "Judge at this precision, not the declared one: a name, field=value, or both";

constexpr const char* kModelHelp =
    "A preset, a Hugging Face config.json, or the folder that holds one";

void add_target(CLI::App& command, TargetArguments& target) {
  command
      .add_option("TARGET", target.name,
                  "A name from `ropecheck list`, ./libmine.so, mine.py:rope or pkg.module:rope")
      ->required()
      ->type_name("");
  command.add_option("--attach", target.attach)->expected(3)->group("");
}

void add_timeout(CLI::App& command, double& timeout) {
  command
      .add_option("--timeout", timeout,
                  "Seconds before a call counts as hung; large calls get more")
      ->check(CLI::Range(0.01, 86400.0).description(""))
      ->capture_default_str()
      ->type_name("SECONDS");
}

template <Named Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& what, std::optional<Enum>& value,
                        const std::string& help) {
  const auto set = [&value, what](const std::string& text) {
    value = parse_name<Enum>(text, what);
  };
  return command.add_option_function<std::string>("--" + what, set, help)->type_name("NAME");
}

void add_overrides(CLI::App& command, CLI::Option* model, Overrides& given) {
  for (CLI::Option* option : {
           command
               .add_option("--layer-type", given.layer_type, "Just this type of layer, or `vision`")
               ->type_name("NAME"),
           add_choice(command, "pairing", given.pairing,
                      "half, interleaved, interleaved_to_half or half_per_axis"),
           command.add_option("--head-dim", given.head_dim, "Channels in a head")->type_name("N"),
           command.add_option("--rotary-dim", given.rotary_dim, "Channels that are rotated")
               ->type_name("N"),
           command.add_option("--base", given.base, "rope_theta")->type_name("X"),
           add_choice(command, "schedule", given.schedule,
                      "Another reading of the parameters, or `default`"),
           add_choice(command, "window", given.window, "front or tail"),
           add_choice(command, "sign", given.sign, "forward or reversed"),
           add_choice(command, "axes", given.axes,
                      "`single` for text alone, or another arrangement"),
           command
               .add_option("--max-position-embeddings", given.max_position_embeddings,
                           "The context")
               ->type_name("N"),
       }) {
    option->needs(model)->group("In place of what the model says");
  }
}

/// CLI11 alone would read "-1" as 2^64 - 1, and "010" as 8.
std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError("--seed is '" + text + "'; it must be a whole number from 0 to 2^64 - 1");
  }
  return seed;
}

void add_judging(CLI::App& command, JudgingArguments& arguments) {
  add_target(command, arguments.target);
  CLI::Option* model =
      command.add_option("--model", arguments.model.source, kModelHelp)->type_name("M");
  add_overrides(command, model, arguments.model.overrides);
  command.add_option("--precision", arguments.precision, kPrecisionHelp)->type_name("P");
  command.add_option("--only", arguments.only, "Run just this property; repeat it, or use commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("PROPERTY");
  command
      .add_option("--require", arguments.require,
                  "bitwise: results that should agree must do so bit for bit")
      ->allow_extra_args(false)
      ->type_name("WHAT");
  command
      .add_option_function<std::string>(
          "--seed", [&arguments](const std::string& text) { arguments.seed = parse_seed(text); },
          "The same seed gives the same cases (default: random)")
      ->type_name("N");
  command.add_option("--jobs", arguments.jobs, "Worker processes (default: the cores, at most 8)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  add_timeout(command, arguments.timeout);
  command.add_option("--json", arguments.json, "Write the result as JSON; - is standard output")
      ->type_name("FILE");
  command.add_option("--junit", arguments.junit, "Write the result as JUnit XML")
      ->type_name("FILE");
  command.add_option("--findings", arguments.findings, "Where failing cases are saved")
      ->capture_default_str()
      ->type_name("DIR");
}

void add_check(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<CheckArguments>();
  CLI::App& check = *app.add_subcommand("check", "Judge a kernel on generated cases");
  add_judging(check, *arguments);
  check.add_option("--level", arguments->level, "quick, standard or deep")
      ->capture_default_str()
      ->type_name("LEVEL");
  check.footer(R"(Examples:
  ropecheck check ./libmine.so
  ropecheck check ./libmine.so --model llama-3.1-8b
  ropecheck check mine.py:rope --level quick --only reference,strides --seed 7
  ropecheck check ggml --precision strict --json result.json --junit result.xml)");
  check.callback([arguments, &status] { status = check_command(*arguments); });
}

void add_fuzz(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<FuzzArguments>();
  CLI::App& fuzz = *app.add_subcommand("fuzz", "Search for a kernel's faults with libFuzzer");
  add_judging(fuzz, *arguments);
  fuzz.get_option("--attach")->check([](const std::string&) {
    return "fuzz starts its own workers";
  });
  fuzz.add_option("--time", arguments->time, "How long (default: 60); 0 runs until Ctrl-C")
      ->check(CLI::Range(0.0, 1e8).description(""))
      ->type_name("SECONDS");
  fuzz.add_option("--cases", arguments->cases, "Stop after so many cases")
      ->check(CLI::Range(1.0, 1e15).description(""))
      ->type_name("N");
  fuzz.add_option("--corpus", arguments->corpus,
                  "Cases to start from, and where new ones are kept (default: under --findings)")
      ->type_name("DIR");
  fuzz.add_flag("--stop-at-first", arguments->stops_at_first, "Stop at the first finding");
  fuzz.footer(R"(A plug-in gives coverage and sanitizer reports if it is built with
  clang -g -O1 -fsanitize=address,undefined,fuzzer-no-link -shared -fPIC

Examples:
  ropecheck fuzz ./libmine.so --time 600
  ropecheck fuzz mine.py:rope --model gpt-oss --corpus corpus/)");
  fuzz.callback([arguments, &status] { status = fuzz_command(*arguments); });
}

void add_replay(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<ReplayArguments>();
  CLI::App& replay = *app.add_subcommand("replay", "Run one saved case again");
  replay.add_option("CASE", arguments->file, "A file that `check` or `fuzz` saved")
      ->required()
      ->type_name("");
  add_target(replay, arguments->target);
  replay.add_option("--precision", arguments->precision, kPrecisionHelp)->type_name("P");
  add_timeout(replay, arguments->timeout);
  replay.footer(R"(Example:
  ropecheck replay .ropecheck/reference-5f2c91d0.json ./libmine.so)");
  replay.callback([arguments, &status] { status = replay_command(*arguments); });
}

void add_identify(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<IdentifyArguments>();
  CLI::App& identify =
      *app.add_subcommand("identify", "Measure what a kernel computes, and how precisely");
  add_target(identify, arguments->target);
  CLI::Option* model =
      identify
          .add_option("--model", arguments->model.source, "Ask the kernel for this model's spec")
          ->type_name("M");
  add_overrides(identify, model, arguments->model.overrides);
  add_timeout(identify, arguments->timeout);
  identify.add_option("--json", arguments->json, "Write it as JSON; - is standard output")
      ->type_name("FILE");
  identify.footer(R"(Examples:
  ropecheck identify mine.py:rope
  ropecheck identify ./libmine.so --model gpt-oss)");
  identify.callback([arguments, &status] { status = identify_command(*arguments); });
}

void add_spec(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<SpecArguments>();
  CLI::App& spec =
      *app.add_subcommand("spec", "Say which RoPE a model wants, and what was assumed");
  CLI::Option* model =
      spec.add_option("MODEL", arguments->model.source, kModelHelp)->required()->type_name("");
  spec.add_option("--json", arguments->json,
                  "Write it as JSON, with the frequencies; - is standard output")
      ->type_name("FILE");
  add_overrides(spec, model, arguments->model.overrides);
  spec.footer(R"(Examples:
  ropecheck spec gpt-oss
  ropecheck spec path/to/config.json --pairing interleaved --json spec.json)");
  spec.callback([arguments, &status] { status = spec_command(*arguments); });
}

void add_list(CLI::App& app, int& status) {
  const auto topic = std::make_shared<std::string>();
  CLI::App& list = *app.add_subcommand(
      "list", "Name the targets, adapters, faults, properties, precisions, schedules and presets");
  list.add_option("TOPIC", *topic, "Just one of those")->type_name("");
  list.footer("Examples:\n  ropecheck list\n  ropecheck list properties");
  list.callback([topic, &status] { status = list_command(*topic); });
}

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
}

int run(int argc, char** argv) {
  keep_freed_memory();
  CLI::App app("Checks RoPE kernels against an exact reference, with derived error bounds.",
               "ropecheck");
  app.set_version_flag("--version", "ropecheck " ROPECHECK_VERSION);
  app.require_subcommand(0, 1);
  int status = kExitPassed;
  add_check(app, status);
  add_fuzz(app, status);
  add_replay(app, status);
  add_identify(app, status);
  add_spec(app, status);
  add_list(app, status);
  add_worker(app);
  app.footer(R"(Examples:
  ropecheck check cpu                        our own kernel passes
  ropecheck check fault:row-zero-positions   a planted fault is caught
  ropecheck check ./libmine.so               your kernel, through a C plug-in
  ropecheck check mine.py:rope               your kernel, as a Python function

Exit status: 0 passed, 1 findings, 2 could not judge.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty()) throw InputError("no command was given; see --help");
  if (std::fflush(stdout) != 0) throw InputError("cannot write to standard output");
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
