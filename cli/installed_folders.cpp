// Where a build of the user's finds the header and the CMake package, whatever installed them.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/targets.hpp"

namespace ropecheck {
namespace {

[[noreturn]] void print_folder_of(const std::filesystem::path& from_the_command) {
  const auto file = (own_path().parent_path() / from_the_command).lexically_normal();
  require(std::filesystem::exists(file),
          "this ropecheck is not installed; in a checkout, the headers are in impl/");
  fmt::print("{}\n", file.parent_path().string());
  throw CLI::Success();
}

}  // namespace

void add_installed_folders(CLI::App& app) {
  app.add_flag_callback(
      "--include-dir", [] { print_folder_of(ROPECHECK_INCLUDE_FOLDER "/ropecheck.h"); },
      "Print the folder of ropecheck.h, and exit");
  app.add_flag_callback(
      "--cmake-dir", [] { print_folder_of(ROPECHECK_CMAKE_FOLDER "/ropecheckConfig.cmake"); },
      "Print the folder of the CMake package, and exit");
}

}  // namespace ropecheck
