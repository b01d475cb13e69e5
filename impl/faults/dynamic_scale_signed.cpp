#include <algorithm>

#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct DynamicScaleSigned : DynamicServingKernel {
  double dynamic_scale(const Head& group, Type type) override {
    return DynamicServingKernel::dynamic_scale({std::max(std::ranges::max(group), 0.0)}, type);
  }
};

FAULT(DynamicScaleSigned, "reference",
      "takes a scale from the largest value, not the largest magnitude");

}  // namespace
}  // namespace ropecheck::plain
