#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormMeanShort : NormingKernel {
  double mean_square(const Head& group) override {
    const auto size = static_cast<double>(group.size());
    return NormingKernel::mean_square(group) * size / (size - 1);
  }
};

FAULT(NormMeanShort, "reference", "takes the mean square over D - 1");

}  // namespace
}  // namespace ropecheck::plain
