// The targets that are linked into the command. Each is an ordinary plug-in with a name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "impl/ropecheck.h"

namespace ropecheck {

struct Builtin {
  std::string name;
  std::string summary;
  std::function<const ropecheck_plugin*()> open;
  /// For a fault, the property that is there to catch it. Only the tests and the list read this.
  std::string caught_by = {};
};

/// In order of name.
const std::vector<Builtin>& builtins();

/// Returns a value so that a constant at namespace scope can call it.
bool add_builtin(Builtin builtin);

}  // namespace ropecheck
