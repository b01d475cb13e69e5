// A correct kernel for each way of being told where its tokens are.
#include "impl/plain/plugin.hpp"
#include "impl/plain/real_coordinates.hpp"
#include "impl/plain/sharded.hpp"

namespace ropecheck::plain {
namespace {

const bool kPositional =
    add_plain<RealKernel>("real", "coordinates that are floats") &&
    add_plain<ForEveryModel<ZigzagKernel>>(
        "zigzag", "a zigzag share of packed sequences, from cu_seqlens alone") &&
    add_plain<PaddedKernel>("padded", "as zigzag, with padding between the sequences") &&
    add_plain<ForEveryModel<ContiguousKernel>>("contiguous",
                                               "a contiguous share of rows, each with an offset");

}  // namespace
}  // namespace ropecheck::plain
