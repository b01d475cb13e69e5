#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"
#include "reference/spacing.hpp"

namespace ropecheck {

/// What the call's positions are multiplied by, to give its tokens' coordinates.
Spacing spacing_of(const Declaration& declaration, const Spec& spec, const Call& call);

}  // namespace ropecheck
