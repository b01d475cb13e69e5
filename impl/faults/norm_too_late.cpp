#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormTooLate : NormingKernel {
  bool norms_first() const override { return false; }
};

FAULT(NormTooLate, "reference", "norms after the rotation, and declares before");

}  // namespace
}  // namespace ropecheck::plain
