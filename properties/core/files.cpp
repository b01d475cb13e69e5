#include "properties/core/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>

#include "reference/input_error.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, std::error_code error) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), error.message()));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_directly(const fs::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  return file ? std::error_code{} : last_error();
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  std::array<char, 1U << 16U> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    contents.append(block.data(), file.gcount());
    if (contents.size() > kFileSizeLimit) {
      throw InputError(fmt::format("{} is larger than the limit of {} MiB", path.string(),
                                   kFileSizeLimit >> 20U));
    }
  }
  if (!file.eof()) fail("read", path, last_error());
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  // A device, a pipe or a link must be written through, not replaced.
  const fs::file_status status = fs::symlink_status(path, error);
  if (fs::is_other(status) || fs::is_symlink(status)) {
    if ((error = write_directly(path, contents))) fail("write", path, error);
    return;
  }
  error.clear();
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), gettid());
  if (!error) error = write_directly(partial, contents);
  if (!error) fs::rename(partial, path, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(partial, ignored);
  fail("write", path, error);
}

}  // namespace ropecheck
