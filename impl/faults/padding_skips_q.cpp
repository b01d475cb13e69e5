#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct PaddingSkipsQ : ServingKernel {
  int padding() const override { return ROPECHECK_PADDING_SKIP_TOKEN; }
};

FAULT(PaddingSkipsQ, "cache-write",
      "skips all of a padding token, and declares that only the write is");

}  // namespace
}  // namespace ropecheck::plain
