#pragma once

#include <functional>
#include <string>

#include "properties/core/case.hpp"
#include "properties/core/declaration.hpp"

namespace ropecheck {

/// For a failure that leaves no output to explain, as a crash does: a rule on one size that
/// predicts which neighbours of the case fail, such as "head_dim is not a multiple of 4". Empty if
/// none does.
std::string find_trigger(const Declaration& declaration, const Case& failing,
                         const std::function<bool(const Case&)>& fails);

}  // namespace ropecheck
