// All the results that a chain of steps allows. It is slower than the judge of a lone rotation, and
// serves where a step works on whole heads.
#pragma once

#include "reference/judge.hpp"

namespace ropecheck {

/// What the steps before the rotation make of `x`.
BoundedValues before_rotation(const Bounds& bounds, const Tensor& x);

/// What the rotation and all the steps make of `x`.
BoundedValues results_for(const Bounds& bounds, const Tensor& x, const JudgedCall& asked);

/// What the last steps make of `x`, which is not rotated.
BoundedValues results_for_unrotated(const Bounds& bounds, const Tensor& x);

/// NaN where a kernel may give anything.
Tensor exact_values(const BoundedValues& values, DType dtype = DType::f64);

/// Fits each head's factor, and then judges its elements. No position is given for the worst.
Judgement judge_within(const Bounds& bounds, const BoundedValues& allowed, const Tensor& y);

}  // namespace ropecheck
