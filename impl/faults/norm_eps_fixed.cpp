#include <cmath>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormEpsFixed : NormingKernel {
  double reciprocal_root(double mean_square) override { return 1 / std::sqrt(mean_square + 1e-6); }
};

FAULT(NormEpsFixed, "reference", "uses an eps of 1e-6, whatever it is given");

}  // namespace
}  // namespace ropecheck::plain
