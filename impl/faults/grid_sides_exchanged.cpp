#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridSidesExchanged : GridKernel {
  Index side(int axis) const override {
    return GridKernel::side(is_spatial(axis) ? 2 * axes() - 3 - axis : axis);
  }
};

FAULT(GridSidesExchanged, "reference",
      "reads a grid as width x height, which is right for a square");

}  // namespace
}  // namespace ropecheck::plain
