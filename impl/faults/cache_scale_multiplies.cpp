#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct CacheScaleMultiplies : QuantisingServingKernel {
  bool divides() const override { return false; }
};

FAULT(CacheScaleMultiplies, "cache-write",
      "multiplies by the scales, and declares that it divides");

}  // namespace
}  // namespace ropecheck::plain
