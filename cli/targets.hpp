// From a target's name on the command line to the process that runs it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "properties/harness/target.hpp"

namespace ropecheck {

/// Starts a worker for the target. Throws InputError if there is none of that name, or it does not
/// load.
std::unique_ptr<Target> open_target(const TargetArguments& target);

/// What that worker does.
void serve_target(const std::string& name);

std::filesystem::path own_path();

/// The ggml adapter's library, if it was built.
std::optional<std::filesystem::path> ggml_adapter();

}  // namespace ropecheck
