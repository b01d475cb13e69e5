#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "cli/commands.hpp"
#include "reference/io/files.hpp"
#include "reference/io/json.hpp"
#include "report/wording.hpp"

namespace ropecheck {

// Embedded by the build.
extern const std::string_view kStarterC, kStarterCuda, kStarterPython, kStarterTriton,
    kStarterCMake, kStarterProject, kStarterWorkflow;

namespace {

namespace fs = std::filesystem;

NAMED_ENUM(Language, c, cuda, python, triton);

struct Starter {
  std::string source;
  std::string_view code;
  std::string target;
  std::string cmake_language;  ///< Empty where nothing is built.
  std::string preparation;
  std::string requirements;
  std::string settings;  ///< More lines of ropecheck.toml.
};

Starter starter_for(Language language) {
  const std::string build = "cmake -B build && cmake --build build";
  if (language == Language::c) return {"rope.c", kStarterC, "build/librope.so", "C", build};
  if (language == Language::cuda)
    return {"rope.cu", kStarterCuda, "build/librope.so", "CUDA", build};
  Starter python{.source = "rope.py",
                 .code = kStarterPython,
                 .target = "rope.py:rope",
                 .preparation = "pip install -r requirements.txt",
                 .requirements = "ml_dtypes\nnumpy\n"};
  if (language == Language::triton) {
    python.code = kStarterTriton;
    python.requirements += "torch\ntriton>=3.5,<3.10\n";
    python.settings =
        "# Runs the kernel's PTX on the CPU. Remove it to use a GPU.\nemulate = true\n";
  }
  return python;
}

struct InitArguments {
  std::string language;
  std::string folder;
  std::optional<std::string> from;
};

/// GitHub runs only the workflows at the top of a repository.
struct WorkflowPlace {
  fs::path file;
  std::string folder;  ///< The starter's, from the top of the repository.
  bool is_in_a_repository = false;
};

WorkflowPlace workflow_place(const fs::path& folder) {
  const fs::path whole = fs::weakly_canonical(fs::absolute(folder / "any")).parent_path();
  fs::path top = whole;
  while (!fs::exists(top / ".git") && top.has_relative_path()) top = top.parent_path();
  const bool is_in_a_repository = fs::exists(top / ".git");
  if (!is_in_a_repository || top == whole)
    return {folder / ".github/workflows/ropecheck.yml", ".", is_in_a_repository};
  const std::string below = whole.lexically_relative(top);
  const std::string file = "ropecheck-" + boost::replace_all_copy(below, "/", "-") + ".yml";
  return {fs::proximate(top / ".github/workflows" / file), below, true};
}

/// A JSON string is a YAML one. GitHub evaluates an expression even within quotes.
std::string workflow_text(const std::string& text) {
  require(text.find("${{") == std::string::npos, text + " cannot stand in a workflow: it has ${{");
  return dump(Json(text));
}

/// Each @KEY@ in one pass, so that a user's text is never taken for a key.
std::string filled(std::string_view pattern, const std::map<std::string, std::string>& values) {
  std::string text;
  while (!pattern.empty()) {
    const auto value = std::ranges::find_if(
        values, [&](const auto& each) { return pattern.starts_with(each.first); });
    text += value != values.end() ? std::string_view(value->second) : pattern.substr(0, 1);
    pattern.remove_prefix(value != values.end() ? value->first.size() : 1);
  }
  return text;
}

std::map<fs::path, std::string> files_for(Language language, const InitArguments& arguments,
                                          const WorkflowPlace& workflow) {
  const Starter starter = starter_for(language);
  const bool needs_gpu = language == Language::cuda;
  const std::map<std::string, std::string> values{
      {"@SOURCE@", starter.source},
      {"@TARGET@", starter.target},
      {"@LANGUAGE@", starter.cmake_language},
      {"@PREPARATION@", starter.preparation},
      {"@SETTINGS@", starter.settings},
      {"@FOLDER@", workflow_text(workflow.folder)},
      {"@PLACE@", arguments.from ? workflow_text(*arguments.from) : "${{ vars.ROPECHECK_SOURCE }}"},
      {"@EVENTS@",
       needs_gpu ? "[push] # Not pull_request: a fork's code must not run on your own machine."
                 : "[push, pull_request]"},
      {"@RUNNER@", needs_gpu ? "self-hosted # With a GPU, nvcc and CMake." : "ubuntu-latest"}};
  const fs::path folder = arguments.folder;
  std::map<fs::path, std::string> files{
      {folder / starter.source, std::string(starter.code)},
      {folder / "ropecheck.toml", filled(kStarterProject, values)},
      {folder / "regressions/.gitkeep", ""},
      {workflow.file, filled(kStarterWorkflow, values)}};
  if (starter.cmake_language.empty()) {
    files[folder / "requirements.txt"] = starter.requirements;
  } else {
    files[folder / "CMakeLists.txt"] = filled(kStarterCMake, values);
  }
  return files;
}

int init_command(const InitArguments& arguments) {
  const auto language = parse_name<Language>(arguments.language, "language");
  const WorkflowPlace workflow = workflow_place(arguments.folder);
  const auto files = files_for(language, arguments, workflow);
  for (const auto& file : files) {
    require_writable(file.first);
    if (fs::exists(fs::symlink_status(file.first))) {
      throw InputError(
          fmt::format("{} exists, so nothing was written; name a new folder, as in `ropecheck init "
                      "{} rope-gate`",
                      file.first.string(), name(language)));
    }
  }
  for (const auto& [file, contents] : files) {
    write_file(file, contents);
    fmt::print("wrote {}\n", one_line(file.string()));
  }
  const Starter starter = starter_for(language);
  fmt::print("\nNext:\n");
  if (!arguments.folder.empty()) fmt::print("  cd {}\n", one_line(shell_quoted(arguments.folder)));
  fmt::print("  {}\n  ropecheck check\nThen put your own kernel in {}.\n", starter.preparation,
             starter.source);
  if (!arguments.from)
    fmt::print("For CI, set ROPECHECK_SOURCE at the top of the workflow to ropecheck's wheel.\n");
  if (!workflow.is_in_a_repository)
    fmt::print(
        "This is no git repository yet: the workflow runs if .github is at the top of one.\n");
  return kExitPassed;
}

}  // namespace

void add_init(CLI::App& app, int& status) {
  auto [init, arguments] =
      add_command(app, status, init_command, "init",
                  "Write an adapter to start from, with its build file and CI job");
  add_option(init, "LANGUAGE", arguments.language, "c, cuda, python or triton")->required();
  add_option(init, "DIR", arguments.folder, "Where to write (default: here); no file is replaced");
  add_option(init, "--from PLACE", arguments.from,
             "Where the CI job's pip finds ropecheck, such as a wheel's URL");
  init.footer("Examples:\n  ropecheck init python\n  ropecheck init c rope-gate");
}

}  // namespace ropecheck
