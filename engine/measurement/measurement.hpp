// What a black box computes, from probes alone.
#pragma once

#include "engine/results/identity.hpp"
#include "harness/cases/admission.hpp"
#include "harness/session.hpp"

namespace ropecheck {

/// Thrown where the kernel gives no rotation to measure.
struct Unmeasurable {
  std::string reason;
};

/// Why no result of the kernel is a lone rotation in its input's type, which `measure` needs.
Objection why_unmeasurable(const Declaration& d, const Spec& asked, DType dtype);

/// Asks for `asked`, declared or not. Of the declaration it uses only how to make a call.
Measurement measure(Target& target, const Conditions& conditions, const Spec& asked, DType dtype);

/// Sets the base and schedule of `measurement.spec` to the simplest that give its frequencies and
/// gain: those that were asked for if they do, and a plain list if no others.
void fit_schedule(Measurement& measurement);

}  // namespace ropecheck
