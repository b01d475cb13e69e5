#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ropecheck {

constexpr std::size_t kFileSizeLimit = std::size_t{64} << 20U;

/// Throws InputError, naming the file, if it cannot be read or passes kFileSizeLimit.
std::string read_file(const std::filesystem::path& path);

/// Writes the file whole or not at all, and makes its folder. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace ropecheck
