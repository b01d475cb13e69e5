#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormBiasDropped : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.norm = ROPECHECK_NORM_LAYER;
    plugin.norm_bias = 1;
  }
  double bias(Side /*side*/, Index /*channel*/) override { return 0; }
};

FAULT(NormBiasDropped, "reference", "a LayerNorm that adds no bias");

}  // namespace
}  // namespace ropecheck::plain
