#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct CacheHeadsFirst : ServingKernel {
  void* cache_address(const Tensor& cache, Part part, Place place, Index channel) override {
    return ServingKernel::cache_address(
        cache, part, {place.block, 0, place.head * block_size() + place.offset}, channel);
  }
};

FAULT(CacheHeadsFirst, "cache-write", "writes an NHD cache as HND");

}  // namespace
}  // namespace ropecheck::plain
