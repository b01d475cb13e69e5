#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

/// As Kernel, on packed sequences of which it knows only the lengths, and holds a zigzag share.
class ZigzagKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    plugin.layout = ROPECHECK_THD;
    plugin.position_form = ROPECHECK_POSITION_IMPLIED;
    plugin.sharding = ROPECHECK_SHARDING_ZIGZAG;
  }
};

/// As Kernel, on rows with an offset each, of which it holds a contiguous share.
class ContiguousKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    plugin.position_form = ROPECHECK_POSITION_OFFSETS;
    plugin.sharding = ROPECHECK_SHARDING_CONTIGUOUS;
  }
};

}  // namespace ropecheck::plain
