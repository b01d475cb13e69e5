#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "reference/tensor.hpp"

namespace ropecheck {

/// Whether two model files mean the same rotation.
struct Comparison {
  std::vector<std::string> differences;
  /// What differs, and leaves attention's scores as they are.
  std::vector<std::string> notes;
  std::vector<std::string> guesses;  ///< That either reading rests on.
  Index positions = 0;               ///< How many were compared.

  static void add(std::vector<std::string>& lines, const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
};

}  // namespace ropecheck
