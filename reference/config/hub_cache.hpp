// Models that Hugging Face's libraries have downloaded. Nothing is fetched.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace ropecheck::config {

/// The folder of the main branch of a name such as "Qwen/Qwen3-8B", or of its only revision.
std::optional<std::filesystem::path> cached_snapshot(const std::string& name);

}  // namespace ropecheck::config
