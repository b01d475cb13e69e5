#include "impl/plain/plugin.hpp"
#include "impl/plain/working_caches.hpp"

namespace ropecheck::plain {
namespace {

struct EvictedNotCounted : EvictingCache {
  Index next_position() override { return std::ssize(entries()); }
};

FAULT(EvictedNotCounted, "kv-cache-offset", "goes on from its length after an eviction");

}  // namespace
}  // namespace ropecheck::plain
