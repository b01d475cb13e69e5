#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormOneForgotten : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.norm_weight = ROPECHECK_WEIGHT_ONE_PLUS_W;
  }
  bool adds_one() const override { return false; }
};

FAULT(NormOneForgotten, "reference", "multiplies by w where 1 + w is declared");

}  // namespace
}  // namespace ropecheck::plain
