#include <cmath>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormEpsOnSum : NormingKernel {
  double reciprocal_root(double mean_square) override {
    return 1 / std::sqrt(mean_square + call().eps / spec().head_dim);
  }
};

FAULT(NormEpsOnSum, "reference", "adds eps to the sum of squares, before the division");

}  // namespace
}  // namespace ropecheck::plain
