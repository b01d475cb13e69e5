#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormQWeight : NormingKernel {
  double factor(Side /*side*/, Index channel) override {
    return NormingKernel::factor(Side::query, channel);
  }
};

FAULT(NormQWeight, "reference", "norms k with q's weight");

}  // namespace
}  // namespace ropecheck::plain
