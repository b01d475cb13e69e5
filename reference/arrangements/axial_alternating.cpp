// Each of two axes has half of the planes. The first gets the even frequencies and the second the
// odd ones, as in Pixtral.
#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::axial_alternating() {
  AxesRule rule = axial();
  rule.rung_of = [](const Spec& spec, int plane) {
    const int per_axis = spec.planes() / 2;
    return LadderRung{plane % per_axis * 2 + plane / per_axis, spec.planes()};
  };
  return rule;
}

}  // namespace ropecheck
