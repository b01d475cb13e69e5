#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct SlotZeroSkipped : ServingKernel {
  Index slot(Site token) override {
    const Index given = ServingKernel::slot(token);
    return given > 0 ? given : -1;
  }
};

FAULT(SlotZeroSkipped, "cache-write", "takes slot 0 for padding");

}  // namespace
}  // namespace ropecheck::plain
