#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AxisMapAsSections : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.axes = ROPECHECK_AXES_MAPPED; }
  void read_spec(ropecheck_spec& spec) const override {
    spec.axes = ROPECHECK_AXES_CHUNKED;
    for (int plane = 0; plane < spec.rotary_dim / 2; ++plane) ++spec.sections[spec.axis_of[plane]];
  }
};

FAULT(AxisMapAsSections, "reference", "takes only the count of each axis from axis_of");

}  // namespace
}  // namespace ropecheck::plain
