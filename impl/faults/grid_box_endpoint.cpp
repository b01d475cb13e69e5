#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridBoxEndpoint : GridOf<ROPECHECK_GRID_STRETCHED> {
  float place(Index index, int axis) const override {
    const auto cells = static_cast<float>(side(axis));
    return GridKernel::place(index, axis) * cells / std::max(cells - 1, 1.0F);
  }
};

FAULT(GridBoxEndpoint, "reference", "puts the last cell on the box's stop");

}  // namespace
}  // namespace ropecheck::plain
