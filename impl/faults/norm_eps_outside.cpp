#include <cmath>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormEpsOutside : NormingKernel {
  double reciprocal_root(double mean_square) override {
    return 1 / (std::sqrt(mean_square) + call().eps);
  }
};

FAULT(NormEpsOutside, "reference", "adds eps to the root");

}  // namespace
}  // namespace ropecheck::plain
