// As in FLUX and Wan: axis a has the next widths[a] channels, whose frequencies base^(-2i / width)
// start again from 1.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "reference/spec.hpp"

namespace ropecheck {
namespace {

/// The axis of a plane, and its place among the planes of that axis.
Pair<int> place_in_widths(const Spec& spec, int plane) {
  int axis = 0;
  for (; 2 * plane >= spec.widths[axis]; ++axis) plane -= spec.widths[axis] / 2;
  return {axis, plane};
}

/// An axis that no plane follows gets one from the widest.
std::vector<int> widths_following(std::span<const int> axes, int count) {
  std::vector<int> widths(count);
  for (const int axis : axes) widths.at(axis) += 2;
  for (int& width : widths) {
    if (width != 0) continue;
    *std::ranges::max_element(widths) -= 2;
    width = 2;
  }
  return widths;
}

void validate_widths(const Spec& spec) {
  require_within("the number of widths", static_cast<double>(spec.widths.size()), 2, kAxisLimit);
  for (const int width : spec.widths) {
    require_within("a width", width, 2, kHeadDimLimit);
    if (width % 2 != 0) throw InputError(fmt::format("a width is {}; it must be even", width));
  }
  const int sum = std::reduce(spec.widths.begin(), spec.widths.end());
  if (sum != spec.rotary_dim) {
    throw InputError(
        fmt::format("the widths add up to {}, and rotary_dim is {}", sum, spec.rotary_dim));
  }
}

}  // namespace

AxesRule axes_rules::split() {
  const auto rung_of = [](const Spec& spec, int plane) {
    const auto [axis, place] = place_in_widths(spec, plane);
    return LadderRung{place, spec.widths[axis] / 2};
  };
  return {.count = [](const Spec& spec) { return static_cast<int>(spec.widths.size()); },
          .axis_of = [](const Spec& spec, int plane) { return place_in_widths(spec, plane).first; },
          .list = AxesList{"widths", &Spec::widths, widths_following},
          .rung_of = rung_of,
          .validate = validate_widths,
          .takes_schedules = false};
}

}  // namespace ropecheck
