#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct CacheScaleShared : QuantisingServingKernel {
  double static_scale(Part /*part*/) override { return call().k_scale; }
};

FAULT(CacheScaleShared, "cache-write", "scales V with k's scale");

}  // namespace
}  // namespace ropecheck::plain
