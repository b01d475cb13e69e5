#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridLongerSide : GridOf<ROPECHECK_GRID_NORMALISED> {
  float place(Index index, int /*axis*/) const override {
    return static_cast<float>(2 * index + 1) / static_cast<float>(std::max(side(1), side(2))) - 1;
  }
};

FAULT(GridLongerSide, "reference", "normalises both sides of a grid by the longer");

}  // namespace
}  // namespace ropecheck::plain
