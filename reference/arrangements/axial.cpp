// Each of two axes has half of the planes, and both get the even frequencies.
#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::axial() {
  const auto validate = [](const Spec& spec) {
    require(spec.rotary_dim % 4 == 0, "axial axes need a rotary_dim that is a multiple of 4");
  };
  return {.count = [](const Spec&) { return 2; },
          .axis_of = [](const Spec& spec, int plane) { return plane / (spec.planes() / 2); },
          .rung_of =
              [](const Spec& spec, int plane) {
                return LadderRung{plane % (spec.planes() / 2) * 2, spec.planes()};
              },
          .validate = validate,
          .has_equal_blocks = true,
          .takes_schedules = false};
}

}  // namespace ropecheck
