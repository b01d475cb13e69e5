#include "impl/plain/plugin.hpp"
#include "impl/plain/sharded.hpp"

namespace ropecheck::plain {
namespace {

struct RankIgnored : ContiguousKernel {
  Index step(Site site) override { return site.token; }
};

FAULT(RankIgnored, "sharding", "counts each rank's tokens from the sequence's offset");

}  // namespace
}  // namespace ropecheck::plain
