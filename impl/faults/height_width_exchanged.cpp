#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct HeightWidthExchanged : GridKernel {
  double coordinate(Index position, int axis) override {
    return GridKernel::coordinate(position, is_spatial(axis) ? 2 * axes() - 3 - axis : axis);
  }
};

FAULT(HeightWidthExchanged, "reference",
      "turns the height's planes by the width, and the other way round");

}  // namespace
}  // namespace ropecheck::plain
