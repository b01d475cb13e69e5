#pragma once

#include "reference/tensor.hpp"

// RapidCheck is slow to compile, so headers that only pass generators on do not include it.
namespace rc {
template <typename T>
class Gen;
}

namespace ropecheck {

/// Kernels switch paths on large inputs, so some cases must be large.
enum class CaseScale {
  ordinary,
  odd,         ///< Of ordinary size, with a spec that may be one that no model has.
  prefill,     ///< A real model's heads and thousands of tokens, of which samples are judged.
  generation,  ///< Hundreds of one-token calls on one instance.
  big,
  long_rows,  ///< A few rows of thousands of tokens, on a small head.
  sweep,      ///< One of kSweepParts runs of positions, which together leave none out.
  long_sequence,
  huge,
  context,       ///< Attention over thousands of tokens, on a small head.
  long_context,  ///< Over tens of thousands, where the target keeps a cache.
};

/// The shortest run of cases that has every ordinary scale in it.
constexpr Index kStretch = 64;

/// The first stretches of a property have one part of the sweep each.
constexpr Index kSweepParts = 32;
constexpr Index kSweptPositions = 131072;

/// Long rows with more elements of q are sampled.
constexpr Index kMostJudgedInLongRows = Index{1} << 18;

constexpr Index kGenerationSteps = 300;

/// A long sequence of wider heads is too large to judge whole.
constexpr int kWidestLongHead = 32;

}  // namespace ropecheck
