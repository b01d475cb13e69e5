#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct SplitExponentOverHead : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.axes = ROPECHECK_AXES_SPLIT; }
  double rung(double base, int index, int /*count*/) override {
    return Kernel::rung(base, index, planes());
  }
};

FAULT(SplitExponentOverHead, "reference", "divides each axis's exponents by the whole width");

}  // namespace
}  // namespace ropecheck::plain
