#include <algorithm>

#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct SlotClamped : ServingKernel {
  Index slot(Site token) override { return std::max<Index>(ServingKernel::slot(token), 0); }
};

FAULT(SlotClamped, "cache-write", "writes slot -1 to slot 0");

}  // namespace
}  // namespace ropecheck::plain
