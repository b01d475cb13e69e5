#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormWeightByPlane : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.pairings = ROPECHECK_INTERLEAVED;
  }
  double factor(Side side, Index channel) override {
    return NormingKernel::factor(side, channel - channel % 2);
  }
};

FAULT(NormWeightByPlane, "reference", "gives both channels of a pair the weight of the first");

}  // namespace
}  // namespace ropecheck::plain
