#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace ropecheck {

/// A line on the terminal that rewrites itself, and is erased at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(const std::string& text) const {
    if (visible_) std::fputs(("\r" + text + "\x1b[K").c_str(), stderr);
  }

 private:
  bool visible_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace ropecheck
