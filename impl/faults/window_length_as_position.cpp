#include "impl/plain/plugin.hpp"
#include "impl/plain/working_caches.hpp"

namespace ropecheck::plain {
namespace {

struct WindowLengthAsPosition : SlidingCache {
  Index next_position() override { return std::ssize(entries()); }
};

FAULT(WindowLengthAsPosition, "kv-cache-offset", "stops counting once its window is full");

}  // namespace
}  // namespace ropecheck::plain
