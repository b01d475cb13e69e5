// The calls that build on one another in a KV cache.
#pragma once

#include "harness/kinds/kind.hpp"

namespace ropecheck {

/// How many more tokens may be appended. Those that were dropped count too.
Index room_in(const Declaration& declaration, const Case& c);

/// A prefill like the case's call, then decode steps and chunks, some after a removal.
rc::Gen<Case> cache_scripts(const ScriptRequest& request, const Case& c);

/// Gives each append the positions that a cache which counts should arrive at, or none where those
/// are its slots.
void count_positions(const Declaration& declaration, Case& c);

}  // namespace ropecheck
