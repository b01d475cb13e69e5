#include <algorithm>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormF16Squares : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.precision = "framework,recipe=pow,norm=narrow";
  }
  double mean_square(const Head& group) override {
    Head clamped = group;
    for (double& value : clamped) value = std::clamp(value, -256.0, 256.0);
    return NormingKernel::mean_square(clamped);
  }
};

FAULT(NormF16Squares, "norm-scaling", "saturates each square at the end of f16");

}  // namespace
}  // namespace ropecheck::plain
