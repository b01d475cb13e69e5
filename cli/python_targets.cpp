#include "cli/python_targets.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "cli/targets.hpp"
#include "reference/io/files.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

fs::path package_folder() {
  return (own_path().parent_path() / ROPECHECK_PYTHON_PACKAGE).lexically_normal();
}

std::string first_docstring_line(const fs::path& file) {
  const std::string text = read_file(file);
  const std::size_t start = text.find_first_not_of('"');
  return text.substr(start, text.find_first_of("\"\n", start) - start);
}

}  // namespace

std::vector<PythonAdapter> python_adapters() {
  std::vector<PythonAdapter> adapters;
  std::error_code no_package;
  for (const auto& entry : fs::directory_iterator(package_folder() / "adapters", no_package)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() != ".py") continue;
    adapters.push_back({boost::replace_all_copy(stem, "_", "-"), "ropecheck.adapters." + stem,
                        first_docstring_line(entry.path())});
  }
  std::ranges::sort(adapters, {}, &PythonAdapter::name);
  return adapters;
}

std::optional<std::vector<std::string>> python_worker(const std::string& name) {
  std::string address = name;
  const std::vector<PythonAdapter> adapters = python_adapters();
  const auto adapter = std::ranges::find(adapters, name, &PythonAdapter::name);
  std::error_code error;
  if (adapter != adapters.end()) {
    address = adapter->module + ":";
  } else if (name.ends_with(".py")) {
    address += ":";
  } else if (name.find(':') == std::string::npos || fs::exists(name, error)) {
    return std::nullopt;
  }
  return python_command({address});
}

std::vector<std::string> python_command(std::vector<std::string> arguments) {
  const char* python = std::getenv("ROPECHECK_PYTHON");
  arguments.insert(arguments.begin(),
                   {python != nullptr ? python : "python3", package_folder() / "_launch.py"});
  return arguments;
}

}  // namespace ropecheck
