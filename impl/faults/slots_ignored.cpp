#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct SlotsIgnored : ServingKernel {
  static void declare(ropecheck_plugin& plugin) {
    ServingKernel::declare(plugin);
    plugin.padding_slots = ROPECHECK_PADDING_NONE;
  }
  Index slot(Site token) override { return packed_token(token); }
};

FAULT(SlotsIgnored, "cache-write", "fills the cache from its start");

}  // namespace
}  // namespace ropecheck::plain
