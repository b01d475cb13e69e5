#pragma once

#include "reference/config/reading.hpp"

namespace ropecheck::config {

/// Multi-head latent attention (MLA): a head is an unrotated part, and then a rotated one.
bool is_latent(const Reading& reading);

/// Sets head_dim and rotary_dim. The proportional schedule spans the head, and takes the fraction
/// for itself.
void read_sizes(Reading& reading, bool proportional, Spec& spec);

/// partial_rotary_factor, or 1.
double read_fraction(Reading& reading);

}  // namespace ropecheck::config
