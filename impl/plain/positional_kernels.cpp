// A correct kernel for each way of being told where its tokens are.
#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"
#include "impl/plain/real_coordinates.hpp"
#include "impl/plain/sharded.hpp"
#include "impl/plain/uneven_table.hpp"
#include "impl/plain/working_caches.hpp"

namespace ropecheck::plain {
namespace {

/// As in a video model under sequence parallelism, with a table that all axes share.
struct ShardedGrid : GridKernel {
  static void declare(ropecheck_plugin& plugin) {
    static constexpr std::array<std::int32_t, 4> kAxisCounts{2, 3, 4, 0};
    GridKernel::declare(plugin);
    plugin.axis_counts = kAxisCounts.data();
    plugin.sharding = ROPECHECK_SHARDING_CONTIGUOUS;
    plugin.angles = ROPECHECK_FROM_TABLE;
    plugin.min_position = 0;
    plugin.max_position = 1023;
  }
};

const bool kGrids =
    add_plain<GridKernel>("grid", "a grid of three split axes") &&
    add_plain<CentredGrid>("grid-centred", "a centred grid, and text after it") &&
    add_plain<NormalisedGrid>("grid-normalised",
                              "coordinates in turns, from -1 to 1, after a prefix") &&
    add_plain<GridOf<ROPECHECK_GRID_LINSPACE, 1>>("grid-linspace",
                                                  "cells from -1 to 1, after one token") &&
    add_plain<GridOf<ROPECHECK_GRID_CROPPED>>("grid-cropped", "a grid that is laid over a box") &&
    add_plain<ShardedGrid>("grid-sharded", "a contiguous share of a grid, from a table");

struct PaddedSlidingCache : Cache {
  static void declare(ropecheck_plugin& plugin) {
    PaddedCache::declare(plugin);
    SlidingCache::declare(plugin);
    EvictingCache::declare(plugin);
  }
};

const bool kCaches =
    add_plain<ForEveryModel<PaddedSlidingCache>>(
        "sliding-cache", "a KV cache with left padding, a sliding window and eviction") &&
    add_plain<ForEveryModel<HandedCache>>("handed-cache",
                                          "a KV cache that is handed its positions, on any axes");

const bool kPositional =
    add_plain<UnevenTableKernel>("uneven-table",
                                 "a cos and a sin for each token, head and channel") &&
    add_plain<RealKernel>("real", "coordinates that are floats") &&
    add_plain<ForEveryModel<ZigzagKernel>>(
        "zigzag", "a zigzag share of packed sequences, from cu_seqlens alone") &&
    add_plain<PaddedKernel>("padded", "as zigzag, with padding between the sequences") &&
    add_plain<ForEveryModel<ContiguousKernel>>("contiguous",
                                               "a contiguous share of rows, each with an offset");

}  // namespace
}  // namespace ropecheck::plain
