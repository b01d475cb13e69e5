#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormUncentred : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.norm = ROPECHECK_NORM_LAYER;
  }
  double mean(const Head& /*group*/) override { return 0; }
};

FAULT(NormUncentred, "reference", "a LayerNorm that subtracts no mean");

}  // namespace
}  // namespace ropecheck::plain
