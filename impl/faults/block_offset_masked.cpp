#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct BlockOffsetMasked : ServingKernel {
  Place place_of(Index slot, Index head) override {
    return {slot / block_size(), slot & (block_size() - 1), head};
  }
};

FAULT(BlockOffsetMasked, "cache-write",
      "finds the offset with a mask, as if each block size were a power of two");

}  // namespace
}  // namespace ropecheck::plain
