#include "fuzz/journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <boost/algorithm/string/split.hpp>

namespace ropecheck::fuzz {

Journal::Journal()
    : file_(checked(memfd_create("ropecheck-journal", MFD_CLOEXEC), "cannot create a journal")) {
  fcntl(fd(), F_SETFL, O_APPEND);
}

void Journal::add(std::string_view input) const {
  const std::string entry = std::string(input) + '\0';
  checked(write(fd(), entry.data(), entry.size()), "cannot write to the journal");
}

void Journal::clear() const { checked(ftruncate(fd(), 0), "cannot clear the journal"); }

std::vector<std::string> Journal::inputs() const {
  std::string text(lseek(fd(), 0, SEEK_END), '\0');
  checked(pread(fd(), text.data(), text.size(), 0), "cannot read the journal");
  std::vector<std::string> entries;
  boost::split(entries, text, [](char c) { return c == '\0'; });
  entries.pop_back();
  return entries;
}

}  // namespace ropecheck::fuzz
