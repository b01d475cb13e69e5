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

/// As ZigzagKernel, with padding after each sequence, which it leaves unwritten.
class PaddedKernel : public ZigzagKernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    ZigzagKernel::declare(plugin);
    plugin.padded_sequences = 1;
  }

 protected:
  void rotate_token(Site token, const Positions& at) override {
    const auto end_of = [&](Index row) { return ropecheck_index_at(call().cu_seqlens, row, 0); };
    if (step(token) < end_of(token.row + 1) - end_of(token.row)) Kernel::rotate_token(token, at);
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
