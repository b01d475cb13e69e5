#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct Fp8Truncation : QuantisingKernel {
  double quantised(Type type, double value, int channel) override {
    return truncated(type, Kernel::quantised(type, value, channel));
  }
};

const bool kFp8Truncation =
    add_fault<Fp8Truncation>("fp8-truncation", "reference", "makes 8-bit outputs by dropping bits");

}  // namespace
}  // namespace ropecheck::plain
