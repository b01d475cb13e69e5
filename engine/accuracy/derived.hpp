// The parts of a report that follow from the spec, with no kernel.
#pragma once

#include "engine/results/accuracy.hpp"
#include "reference/steps/step.hpp"

namespace ropecheck {

/// What a kernel that keeps `precision` can be off by, at each position below `context`.
Derived derive(const Spec& spec, Index context, const Precision& precision, DType dtype,
               Delivery delivery, double budget, const Steps& steps = {});

/// The position kernel is evaluated at every distance below the context and kExhaustiveLength.
ModelSpectrum spectrum_of(const Spec& spec, Index context);

/// Positions 0 to `length` - 1, in four stretches to the octave.
std::vector<Stretch> stretches_of(Index length);

/// Where the chunks beyond kExhaustiveLength begin: in each stretch, evenly spread random ones and
/// the last.
std::vector<Index> sampled_starts(Index length, Index tokens, std::uint64_t seed);

}  // namespace ropecheck
