#include <bit>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormMeanPadded : NormingKernel {
  double mean_square(const Head& group) override {
    return NormingKernel::mean_square(group) * static_cast<double>(group.size()) /
           static_cast<double>(std::bit_ceil(group.size()));
  }
};

FAULT(NormMeanPadded, "reference", "divides the sum of squares by its block, a power of two");

}  // namespace
}  // namespace ropecheck::plain
