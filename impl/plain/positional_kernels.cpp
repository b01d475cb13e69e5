// A correct kernel for each way of being told where its tokens are.
#include "impl/plain/plugin.hpp"
#include "impl/plain/real_coordinates.hpp"

namespace ropecheck::plain {
namespace {

const bool kPositional = add_plain<RealKernel>("real", "coordinates that are floats");

}  // namespace
}  // namespace ropecheck::plain
