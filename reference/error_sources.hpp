#pragma once

namespace ropecheck {

/// What each step of a kernel can add to a plane's error, relative to the exact result's length.
struct ErrorSources {
  double frequency = 0;
  double angle = 0;
  double trig = 0;  ///< cos, sin and the gain.
  double table = 0;
  double arithmetic = 0;  ///< With underflow, and the products of the other roundings.
  double output = 0;

  double total() const { return frequency + angle + trig + table + arithmetic + output; }
};

}  // namespace ropecheck
