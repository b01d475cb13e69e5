#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ropecheck {

/// One of the ready adapters in the Python package.
struct PythonAdapter {
  std::string name;
  std::string module;
  std::string summary;
};

std::vector<PythonAdapter> python_adapters();

/// The command of a worker for `name`, if that is a Python target or a ready adapter. It uses the
/// interpreter that ROPECHECK_PYTHON names, or else python3.
std::optional<std::vector<std::string>> python_worker(const std::string& name);

/// Runs the package's _launch.py.
std::vector<std::string> python_command(std::vector<std::string> arguments);

}  // namespace ropecheck
