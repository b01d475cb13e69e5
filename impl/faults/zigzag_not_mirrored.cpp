#include "impl/plain/plugin.hpp"
#include "impl/plain/sharded.hpp"

namespace ropecheck::plain {
namespace {

struct ZigzagNotMirrored : ZigzagKernel {
  Index step(Site site) override {
    const Index chunk = tokens(site.row) / 2;
    return site.token < chunk ? Kernel::step(site)
                              : (call().ranks + call().rank - 1) * chunk + site.token;
  }
};

FAULT(ZigzagNotMirrored, "sharding", "gives rank j chunk c + j, not 2c - 1 - j");

}  // namespace
}  // namespace ropecheck::plain
