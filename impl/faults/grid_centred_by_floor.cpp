#include <cmath>

#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridCentredByFloor : CentredGrid {
  float place(Index index, int axis) const override {
    return static_cast<float>(index) - std::floor(static_cast<float>(side(axis)) / 2);
  }
  Index text_start() const override { return std::max(side(1), side(2)) / 2; }
};

FAULT(GridCentredByFloor, "reference", "centres an odd side one cell off");

}  // namespace
}  // namespace ropecheck::plain
