// One position for each token.
#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::single() {
  return {.count = [](const Spec&) { return 1; },
          .axis_of = [](const Spec&, int /*plane*/) { return 0; },
          .is_common = true};
}

}  // namespace ropecheck
