#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormHeadByHead : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.norm = ROPECHECK_NORM_RMS_TOKEN;
    plugin.norm_weight = ROPECHECK_WEIGHT_NONE;
  }
  Heads normed_heads(Heads heads, Side side) override {
    for (Head& head : heads) head = normed(head, side);
    return heads;
  }
};

FAULT(NormHeadByHead, "reference", "norms each head alone, and declares all heads of a token");

}  // namespace
}  // namespace ropecheck::plain
