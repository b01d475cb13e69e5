#include "harness/processes/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

namespace ropecheck {
namespace {

/// Waits in slices and counts those, so that time spent suspended is not held against the peer.
bool becomes_readable(int fd, Seconds patience) {
  constexpr std::chrono::milliseconds kSlice{50};
  pollfd waiting{fd, POLLIN, 0};
  for (; patience > Seconds::zero(); patience -= kSlice) {
    if (poll(&waiting, 1, kSlice.count()) > 0) return true;
  }
  return false;
}

}  // namespace

void Channel::send(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::optional<std::string> Channel::receive(std::optional<Seconds> patience) {
  std::size_t end = 0;
  while ((end = pending_.find('\n')) == std::string::npos) {
    timed_out_ = patience && !becomes_readable(socket_.get(), *patience);
    if (timed_out_) return std::nullopt;
    std::array<char, 4096> block;
    const ssize_t size = read(socket_.get(), block.data(), block.size());
    if (size == 0 || (size < 0 && errno != EINTR)) return std::nullopt;
    pending_.append(block.data(), std::max<ssize_t>(size, 0));
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

}  // namespace ropecheck
