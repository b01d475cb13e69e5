#pragma once

#include "reference/config/reading.hpp"

namespace ropecheck::config {

/// Sets pairing, window, sign, axes and sections, which a file seldom states. Needs the sizes.
void read_arrangement(Reading& reading, Spec& spec);

}  // namespace ropecheck::config
