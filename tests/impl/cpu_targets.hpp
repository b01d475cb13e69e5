#pragma once

#include <string>
#include <vector>

#include "tests/support/targets.hpp"

namespace ropecheck {

/// The forms of `cpu` that rotate and do nothing else.
inline std::vector<std::string> rotating_cpu_targets() {
  std::vector<std::string> names = builtins_named("cpu:");
  std::erase_if(names, [](const std::string& name) { return name.starts_with("cpu:fused"); });
  return names;
}

}  // namespace ropecheck
