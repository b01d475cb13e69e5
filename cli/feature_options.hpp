#pragma once

#include <CLI/CLI.hpp>

#include "harness/cases/declaration.hpp"

namespace ropecheck {

/// An option for each declaration of a fused kernel, by its name in Python with dashes, and for the
/// tensors and output types. Parsing may throw InputError.
void add_feature_options(CLI::App& command, Declaration& declaration);

}  // namespace ropecheck
