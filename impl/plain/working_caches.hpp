// Caches in which a token's slot is not its position.
#pragma once

#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {

struct PaddedCache : Cache {
  static void declare(ropecheck_plugin& plugin) { plugin.left_padding = 1; }
};

struct EvictingCache : Cache {
  static void declare(ropecheck_plugin& plugin) { plugin.evict = dispatch<Cache, &Cache::evict>; }
};

struct SlidingCache : Cache {
  static void declare(ropecheck_plugin& plugin) { plugin.sliding_window = 6; }
};

struct HandedCache : Cache {
  static void declare(ropecheck_plugin& plugin) {
    EvictingCache::declare(plugin);
    plugin.given_positions = 1;
    plugin.shift = nullptr;
  }
};

}  // namespace ropecheck::plain
