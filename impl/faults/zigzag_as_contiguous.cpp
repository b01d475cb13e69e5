#include "impl/plain/plugin.hpp"
#include "impl/plain/sharded.hpp"

namespace ropecheck::plain {
namespace {

struct ZigzagAsContiguous : ZigzagKernel {
  Index step(Site site) override { return call().rank * tokens(site.row) + site.token; }
};

FAULT(ZigzagAsContiguous, "sharding", "takes a zigzag share for one stretch");

}  // namespace
}  // namespace ropecheck::plain
