#include "impl/plain/grid.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct GridTextFromZero : CentredGrid {
  Index text_start() const override { return 0; }
};

FAULT(GridTextFromZero, "reference", "starts the text after an image at position 0");

}  // namespace
}  // namespace ropecheck::plain
