#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct Bf16Frequencies : Kernel {
  double frequency(int plane) override { return rounded(ROPECHECK_BF16, Kernel::frequency(plane)); }
};

const bool kBf16Frequencies = add_fault<Bf16Frequencies>(
    "bf16-frequencies", "spectrum", "has had its frequencies cast to bf16 with the model");

}  // namespace
}  // namespace ropecheck::plain
