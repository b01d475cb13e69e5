#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct BackwardUnscaled : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.schedules = "default,linear"; }
  double frequency(int plane) override {
    return inverse() ? rung(base(), plane, planes()) : Kernel::frequency(plane);
  }
};

FAULT(BackwardUnscaled, "inverse", "has a backward pass that missed the linear schedule's factor");

}  // namespace
}  // namespace ropecheck::plain
