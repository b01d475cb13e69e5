#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace ropecheck {

/// A line on the terminal that rewrites itself, and is erased at the end.
class ProgressLine {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kLogEveryHalfMinute{30};

  ProgressLine() = default;
  /// Where the descriptor is no terminal, a line is printed this often.
  ProgressLine(int descriptor, Clock::duration interval)
      : descriptor_(descriptor), interval_(interval), next_logged_(Clock::now() + interval) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(const std::string& text) const {
    if (is_terminal_) {
      dprintf(descriptor_, "\r%s\x1b[K", text.c_str());
    } else if (!text.empty() && Clock::now() >= next_logged_) {
      dprintf(descriptor_, "ropecheck: %s\n", text.c_str());
      next_logged_ = Clock::now() + interval_;
    }
  }

 private:
  int descriptor_ = STDERR_FILENO;
  bool is_terminal_ = isatty(descriptor_) != 0;
  Clock::duration interval_{};
  mutable Clock::time_point next_logged_ = Clock::time_point::max();
};

}  // namespace ropecheck
