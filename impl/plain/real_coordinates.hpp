#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

/// As Kernel, with positions that are floats.
class RealKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    plugin.coordinates = ROPECHECK_COORDINATES_REAL;
    plugin.axes = ROPECHECK_AXES_SINGLE | ROPECHECK_AXES_SPLIT | ROPECHECK_AXES_MAPPED;
    plugin.schedules = "default,linear,yarn";
  }

 protected:
  Index position(Site site) override {
    coordinates_.at(site.axis) = read(ropecheck_dtype(call().positions), position_entry(site));
    return 0;
  }
  double coordinate(Index /*position*/, int axis) override { return coordinates_.at(axis); }

 private:
  std::array<double, 4> coordinates_{};  ///< Of the token that is being rotated.
};

}  // namespace ropecheck::plain
