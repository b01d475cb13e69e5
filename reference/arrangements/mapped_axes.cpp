// Plane i follows axis axis_of[i], as in ERNIE-VL, where height and width take turns.
#include <fmt/format.h>

#include <algorithm>

#include "reference/spec.hpp"

namespace ropecheck {

AxesRule axes_rules::mapped() {
  const auto count = [](const Spec& spec) {
    return spec.axis_of.empty() ? 0 : std::clamp(std::ranges::max(spec.axis_of), 1, kAxisLimit) + 1;
  };
  const auto following = [](std::span<const int> axes, int axis_count) {
    std::vector<int> map(axes.begin(), axes.end());
    // The highest entry is what says how many axes there are.
    if (!map.empty() && std::ranges::max(map) < axis_count - 1) map.back() = axis_count - 1;
    return map;
  };
  const auto validate = [](const Spec& spec) {
    if (std::ssize(spec.axis_of) != spec.planes()) {
      throw InputError(fmt::format("axis_of has {} entries; it needs one for each of the {} planes",
                                   spec.axis_of.size(), spec.planes()));
    }
    for (const int axis : spec.axis_of)
      require_within("an entry of axis_of", axis, 0, kAxisLimit - 1);
  };
  return {.count = count,
          .axis_of = [](const Spec& spec, int plane) { return spec.axis_of[plane]; },
          .list = AxesList{"axis_of", &Spec::axis_of, following},
          .validate = validate};
}

}  // namespace ropecheck
