#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormRotatedOnly : NormingKernel {
  double mean_square(const Head& group) override {
    return NormingKernel::mean_square({group.begin(), group.begin() + spec().rotary_dim});
  }
};

FAULT(NormRotatedOnly, "reference", "takes the mean square of the rotated channels alone");

}  // namespace
}  // namespace ropecheck::plain
