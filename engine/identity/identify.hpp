#pragma once

#include "engine/results/identity.hpp"
#include "harness/session.hpp"

namespace ropecheck {

/// Probes the target with `spec`, or else with each pairing, a partial head and two bases, whatever
/// it declares of those. It suggests only a declaration under which the target passes. Throws
/// InputError if no probe gives a rotation.
Identity identify(Target& target, const Conditions& conditions, const std::optional<Spec>& spec);

}  // namespace ropecheck
