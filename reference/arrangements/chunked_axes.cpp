// M-RoPE as in Qwen2-VL: the first sections[0] planes follow axis 0, the next axis 1, and so on.
#include <fmt/format.h>

#include <numeric>

#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::chunked() {
  const auto axis_of = [](const Spec& spec, int plane) {
    int axis = 0;
    for (; plane >= spec.sections[axis]; ++axis) plane -= spec.sections[axis];
    return axis;
  };
  const auto following = [](std::span<const int> axes, int count) {
    std::vector<int> sections(count);
    for (const int axis : axes) ++sections.at(axis);
    return sections;
  };
  const auto validate = [](const Spec& spec) {
    require_within("the number of sections", static_cast<double>(spec.sections.size()), 2,
                   kAxisLimit);
    for (const int section : spec.sections) require_within("a section", section, 0, kHeadDimLimit);
    const int sum = std::reduce(spec.sections.begin(), spec.sections.end());
    if (sum != spec.planes()) {
      throw InputError(
          fmt::format("the sections add up to {}, and there are {} planes", sum, spec.planes()));
    }
  };
  return {.count = [](const Spec& spec) { return static_cast<int>(spec.sections.size()); },
          .axis_of = axis_of,
          .list = AxesList{"sections", &Spec::sections, following},
          .validate = validate};
}

}  // namespace ropecheck
