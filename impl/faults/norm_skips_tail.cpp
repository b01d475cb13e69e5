#include <algorithm>

#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormSkipsTail : NormingKernel {
  Head normed(Head group, Side side) override {
    std::copy_n(NormingKernel::normed(group, side).begin(), spec().rotary_dim, group.begin());
    return group;
  }
};

FAULT(NormSkipsTail, "reference", "copies the unrotated channels without norming them");

}  // namespace
}  // namespace ropecheck::plain
