// A fused kernel's q or k as a lone rotation of its normed input, for whatever measures planes.
#pragma once

#include "harness/cases/admission.hpp"
#include "harness/cases/products.hpp"
#include "reference/steps/norm.hpp"

namespace ropecheck {

Objection why_no_lone_rotation(const SentCall& sent, Product source);
/// The exact normed values of `x`, which has the heads of `source`, in `dtype`. A head that a
/// kernel may overflow in is NaN.
Tensor normed_input(const SentCall& sent, Product source, const Tensor& x, DType dtype);
/// What leads from the normed input to the product that shows `source`, besides the rotation.
Steps steps_after_the_norm(const SentCall& sent, Product source, NormError::Counts counts);

}  // namespace ropecheck
