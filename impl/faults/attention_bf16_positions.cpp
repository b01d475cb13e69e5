#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AttentionBf16Positions : Attention {
  double angle(Index position, int plane) override {
    return Attention::angle(
        static_cast<Index>(rounded(ROPECHECK_BF16, static_cast<double>(position))), plane);
  }
};

FAULT(AttentionBf16Positions, "displacement", "attention that rounds positions to bf16");

}  // namespace
}  // namespace ropecheck::plain
