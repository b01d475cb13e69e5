#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct DynamicScaleFnuz : DynamicServingKernel {
  double dynamic_scale(const Head& group, Type type) override {
    return DynamicServingKernel::dynamic_scale(group, type) * (type == ROPECHECK_E4M3 ? 2 : 1);
  }
};

FAULT(DynamicScaleFnuz, "reference", "takes e4m3 to end at 224");

}  // namespace
}  // namespace ropecheck::plain
