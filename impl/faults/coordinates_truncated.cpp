#include <cmath>

#include "impl/plain/plugin.hpp"
#include "impl/plain/real_coordinates.hpp"

namespace ropecheck::plain {
namespace {

struct CoordinatesTruncated : RealKernel {
  double coordinate(Index position, int axis) override {
    return std::trunc(RealKernel::coordinate(position, axis));
  }
};

FAULT(CoordinatesTruncated, "reference", "casts real coordinates to integers");

}  // namespace
}  // namespace ropecheck::plain
