#pragma once

#include "harness/cases/admission.hpp"

namespace ropecheck {

/// Against a spec, for a target that takes a grid.
Objection grid_objection(const Declaration& declaration, const Spec& spec);

/// Unless the call's grid holds just its tokens, gives it one that does.
void fit_grid(const Declaration& declaration, const Spec& spec, Call& call);

}  // namespace ropecheck
