#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct SlotWraps : ServingKernel {
  Index slot(Site token) override {
    const Index given = ServingKernel::slot(token);
    return given < 0 ? given + call().k_cache->shape[0] * block_size() : given;
  }
};

FAULT(SlotWraps, "cache-write", "writes slot -1 to the last block, as Python indexing does");

}  // namespace
}  // namespace ropecheck::plain
