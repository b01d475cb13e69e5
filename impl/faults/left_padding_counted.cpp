#include "impl/plain/plugin.hpp"
#include "impl/plain/working_caches.hpp"

namespace ropecheck::plain {
namespace {

struct LeftPaddingCounted : PaddedCache {
  Positions positions_of(Site token, Index start) override {
    return start > 0 ? Positions{start + token.token} : Cache::positions_of(token, start);
  }
};

FAULT(LeftPaddingCounted, "kv-cache-offset", "decodes at the cache's length, padding and all");

}  // namespace
}  // namespace ropecheck::plain
