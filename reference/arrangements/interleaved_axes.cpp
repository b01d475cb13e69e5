// M-RoPE as in Qwen3-VL: three axes take turns, and axis 0 gets the planes that the others leave.
#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::interleaved() {
  AxesRule rule = chunked();
  rule.axis_of = [](const Spec& spec, int plane) {
    return plane < 3 * spec.sections[plane % 3] ? plane % 3 : 0;
  };
  rule.validate = [](const Spec& spec) {
    require(spec.sections.size() == 3, "interleaved axes need three sections");
    rule_of(Axes::chunked).validate(spec);
  };
  return rule;
}

}  // namespace ropecheck
