#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridPrefixAsCells : GridOf<ROPECHECK_GRID_INDEX, 1> {
  Index prefix_tokens() const override { return 0; }
};

FAULT(GridPrefixAsCells, "reference", "takes the class token for the first cell");

}  // namespace
}  // namespace ropecheck::plain
