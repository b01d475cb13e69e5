#include "impl/plain/plugin.hpp"
#include "impl/plain/working_caches.hpp"

namespace ropecheck::plain {
namespace {

struct HandedPositionsIgnored : HandedCache {
  Positions positions_of(Site token, Index start) override {
    return start > 0 ? Positions{start + token.token} : Cache::positions_of(token, start);
  }
};

FAULT(HandedPositionsIgnored, "kv-cache-offset", "counts by itself after the prefill");

}  // namespace
}  // namespace ropecheck::plain
