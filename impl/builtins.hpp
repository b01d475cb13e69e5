// The targets that are linked into the command. Each is an ordinary plug-in with a name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "impl/ropecheck.h"

namespace ropecheck {

/// What it takes, beyond the default level, to catch a fault.
enum class Needs { nothing, deep, sanitizer, fuzzer };

struct Builtin {
  std::string name;
  std::string summary;
  std::function<const ropecheck_plugin*()> open;
  /// For a fault, the property that is there to catch it. Only the tests and the list read these.
  std::string caught_by = {};
  Needs needs = Needs::nothing;
};

/// In order of name.
const std::vector<Builtin>& builtins();

/// Null if there is none of that name.
const Builtin* find_builtin(const std::string& name);

/// Returns a value so that a constant at namespace scope can call it.
bool add_builtin(Builtin builtin);

}  // namespace ropecheck
