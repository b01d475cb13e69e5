#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct SplitOneSpectrum : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.axes = ROPECHECK_AXES_SPLIT; }
  double frequency(int plane) override {
    return rounded(angle_type(), rung(base(), plane, planes()));
  }
};

FAULT(SplitOneSpectrum, "reference", "runs one spectrum across split axes");

}  // namespace
}  // namespace ropecheck::plain
