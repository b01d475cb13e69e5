// A Python process that holds a whole model, or reads an exported one. It exchanges lines of JSON,
// and leaves tensors in a file in memory.
#pragma once

#include "harness/processes/process.hpp"
#include "reference/io/json.hpp"

namespace ropecheck {

/// The process has died, or fallen silent.
struct HelperLost {
  bool hung = false;
  std::string how;
  std::string output;  ///< The last that it printed.
};

class PythonHelper {
 public:
  explicit PythonHelper(const std::vector<std::string>& command);
  /// The process that started this one.
  PythonHelper(Descriptor socket, Descriptor memory);

  /// Throws HelperLost.
  Json ask(const Json& request, Seconds patience);
  /// As `ask`, where any failure is an InputError that begins with `failure`.
  Json load(const Json& request, const std::string& failure);

  /// From the `dtype`, `shape` and `offset` in the last answer.
  Tensor tensor(const Json& place) const;

 private:
  Descriptor memory_;
  std::optional<Process> process_;
  Channel attached_{Descriptor()};
};

}  // namespace ropecheck
