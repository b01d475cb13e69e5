#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct BlockStrideIgnored : ServingKernel {
  void* cache_address(const Tensor& cache, Part part, Place place, Index channel) override {
    return ServingKernel::cache_address(
        cache, part, {0, place.block * block_size() + place.offset, place.head}, channel);
  }
};

FAULT(BlockStrideIgnored, "cache-write", "takes the blocks of the cache to be adjacent");

}  // namespace
}  // namespace ropecheck::plain
