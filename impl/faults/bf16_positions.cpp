#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct Bf16Positions : Kernel {
  double angle(Index position, int plane) override {
    return Kernel::angle(static_cast<Index>(rounded(ROPECHECK_BF16, static_cast<double>(position))),
                         plane);
  }
};

const bool kBf16Positions =
    add_fault<Bf16Positions>("bf16-positions", "reference", "rounds positions to bf16");

}  // namespace
}  // namespace ropecheck::plain
