#pragma once

#include <fmt/core.h>

#include <string>

#include "properties/core/files.hpp"

namespace ropecheck {

/// To a file, or for "-" to standard output.
inline void deliver(const std::string& destination, const std::string& report) {
  if (destination == "-") {
    fmt::print("{}", report);
  } else {
    write_file(destination, report);
  }
}

}  // namespace ropecheck
