#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct CacheUnrotated : ServingKernel {
  static void declare(ropecheck_plugin& plugin) {
    ServingKernel::declare(plugin);
    plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
  }
  void write_cache(Part part, Site token, Index slot, const Heads& heads) override {
    ServingKernel::write_cache(part, token, slot,
                               part == Part::k ? load_heads(*call().k, token) : heads);
  }
};

FAULT(CacheUnrotated, "cache-write", "caches k as it came in");

}  // namespace
}  // namespace ropecheck::plain
