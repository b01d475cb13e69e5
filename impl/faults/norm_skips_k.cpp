#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormSkipsK : NormingKernel {
  bool norms(Side side) const override { return side == Side::query; }
};

FAULT(NormSkipsK, "reference", "norms q and not k");

}  // namespace
}  // namespace ropecheck::plain
