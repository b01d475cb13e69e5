// A zip archive with NAME.npy for each array, as numpy.savez and savez_compressed write it.
#include <fmt/core.h>
#include <zip.h>

#include <memory>

#include "engine/files/array.hpp"

namespace ropecheck {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(std::string_view contents) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(contents.data(), contents.size(), 0, &error);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, &error), zip_discard);
  const std::string problem = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive) return archive;
  zip_source_free(source);
  throw InputError("it cannot be opened as a zip archive: " + problem);
}

std::string unpacked(zip_t* archive, const std::string& member) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen(archive, member.c_str(), 0), zip_fclose);
  if (!file) throw InputError(fmt::format("{}: {}", member, zip_strerror(archive)));
  // The size that the archive states may be false, so memory follows what really comes out.
  std::string bytes;
  std::array<char, 1U << 16U> block{};
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) throw InputError(fmt::format("{}: {}", member, zip_file_strerror(file.get())));
    if (bytes.size() + count > kArrayFileLimit)
      throw InputError(fmt::format("{} unpacks to more than the limit of {} MiB", member,
                                   kArrayFileLimit >> 20U));
    bytes.append(block.data(), count);
  }
  return bytes;
}

}  // namespace

Array parse_npz(std::string_view contents, const std::optional<std::string>& name) {
  constexpr std::string_view kMemberSuffix = ".npy";
  const Archive archive = open_archive(contents);
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* stored = zip_get_name(archive.get(), i, 0);
    const std::string_view member = stored != nullptr ? stored : "";
    if (member.ends_with(kMemberSuffix))
      names.emplace_back(member.substr(0, member.size() - kMemberSuffix.size()));
  }
  return parse_npy(unpacked(archive.get(), chosen_tensor(names, name).append(kMemberSuffix)));
}

}  // namespace ropecheck
