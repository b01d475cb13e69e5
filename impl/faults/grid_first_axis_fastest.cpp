#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridFirstAxisFastest : GridKernel {
  Index index_of(Index cell, int axis) const override {
    for (int inner = 0; inner < axis; ++inner) cell /= side(inner);
    return cell % side(axis);
  }
};

FAULT(GridFirstAxisFastest, "reference", "runs through a grid with time fastest");

}  // namespace
}  // namespace ropecheck::plain
