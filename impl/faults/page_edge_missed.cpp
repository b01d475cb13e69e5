#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct PageEdgeMissed : ServingKernel {
  static void declare(ropecheck_plugin& plugin) {
    ServingKernel::declare(plugin);
    plugin.cache_addressing = ROPECHECK_BY_BLOCK_TABLE;
    plugin.padding_slots = ROPECHECK_PADDING_NONE;
  }
  Index slot(Site token) override {
    const Index first = ServingKernel::slot({token.row});
    return first - first % block_size() + (first + token.token) % block_size();
  }
};

FAULT(PageEdgeMissed, "cache-write", "looks up only each row's first page");

}  // namespace
}  // namespace ropecheck::plain
