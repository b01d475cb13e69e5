// That planes turn by the position on another axis than their own.
#include <fmt/format.h>

#include <map>

#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

/// For the first planes that are wrong, the axis that each follows.
std::string axes_text(const Interpretation& subject) {
  std::map<int, std::string> planes;
  const Bounds bounds = subject.bounds();
  const Index tokens = subject.x.shape().all_tokens();
  subject.for_each_plane([&](const PlaneSample& p) {
    for (int axis = 0; axis < subject.spec.axis_count() && !p.is_right(); ++axis) {
      const auto fits =
          p.fits(bounds.rotor<long double>(
                     p.plane, subject.positions[axis * tokens + p.place % tokens], subject.side),
                 p.x);
      if (fits.first && fits.second)
        planes[p.plane] =
            fmt::format("plane {} follows axis {}, not {}", p.plane, axis, p.place / tokens);
    }
  });
  if (planes.empty()) return ": the two channels of a pair do not follow the same one";
  std::vector<std::string> first;
  for (const auto& [plane, text] : planes)
    if (first.size() < 3) first.push_back(text);
  const std::vector<int>& sections = subject.spec.sections;
  return fmt::format(
      ": {}{} planes do; {}",
      sections.empty() ? "" : fmt::format("with sections [{}], ", fmt::join(sections, ", ")),
      planes.size(), fmt::join(first, "; "));
}

/// That the planes of each axis turn by the position on another.
std::string cause_of_map(const std::vector<int>& axes) {
  const auto count = std::ssize(axes);
  if (std::ranges::count(axes, axes.front()) == count)
    return fmt::format("every plane turns by the position on axis {}", axes.front());
  const std::vector<Index> own = index_range(0, count);
  std::vector<std::string_view> moved;
  for (const Index axis : own) {
    constexpr std::array kNames{"first", "time", "height", "width"};
    if (axes[axis] != axis) moved.emplace_back(kNames.at(kNames.size() - count + axis));
  }
  const bool is_an_exchange = moved.size() == 2 && std::ranges::is_permutation(axes, own);
  return (is_an_exchange ? fmt::format("the {} axes are exchanged: ", fmt::join(moved, " and "))
                         : "") +
         fmt::format("the planes of axes {} turn by the positions on axes {}", fmt::join(own, ", "),
                     fmt::join(axes, ", "));
}

void add_width_rules(Hypotheses& all) {
  all.push_back(as_if("the widths are taken in reverse order",
                      [](Interpretation& r) { std::ranges::reverse(r.spec.widths); }));
  all.push_back(as_if("the widths are taken to be equal, with any rest on the first axis",
                      [](Interpretation& r) {
                        std::vector<int>& widths = r.spec.widths;
                        if (widths.empty()) return;
                        const auto count = static_cast<int>(widths.size());
                        std::ranges::fill(widths, r.spec.planes() / count * 2);
                        widths.front() += r.spec.planes() % count * 2;
                      }));
  all.push_back(with_form(
      "each axis's exponents are divided by rotary_dim, not by its own width",
      [](NormalForm& form) {
        const Spec& spec = form.spec;
        for (int i = 0; i < spec.planes(); ++i) {
          const LadderRung rung{rule_of(spec.axes).rung_of(spec, i).index, spec.planes()};
          set_frequency(form.planes[i], std::copysign(std::pow(spec.base, -rung.exponent()),
                                                      form.planes[i].frequency));
        }
      }));
}

}  // namespace

void add_axis_rules(const Interpretation& subject, Hypotheses& all) {
  const int count = subject.spec.axis_count();
  const auto add = [&](std::string cause,
                       const std::function<int(const NormalForm&, int plane)>& axis_of) {
    all.push_back(with_form(std::move(cause), [=](NormalForm& form) {
      const NormalForm asked = form;
      for (int i = 0; i < form.spec.planes(); ++i)
        form.planes[i].axis = std::min(axis_of(asked, i), form.spec.axis_count() - 1);
    }));
  };
  // Every map of axes, as the digits of a number.
  for (int code = 0; code < static_cast<int>(std::pow(count, count)); ++code) {
    std::vector<int> axes;
    for (int rest = code; std::ssize(axes) < count; rest /= count) axes.push_back(rest % count);
    add(cause_of_map(axes), [=](const NormalForm& form, int i) {
      return axes[std::min(form.planes[i].axis, count - 1)];
    });
  }
  all.push_back(as_if("the sections are taken in reverse order",
                      [](Interpretation& r) { std::ranges::reverse(r.spec.sections); }));
  if (!subject.spec.widths.empty()) add_width_rules(all);
  for (const int step : {-1, 1}) {
    add(fmt::format("each axis's planes begin one too {}", step < 0 ? "late" : "early"),
        [=](const NormalForm& form, int i) {
          return form.planes[std::clamp(i + step, 0, form.spec.planes() - 1)].axis;
        });
  }
  add_any_of(
      subject, all, "planes turn by the positions on other axes" + axes_text(subject),
      [](const Interpretation& r) { return Index{r.spec.axis_count()}; },
      [](Interpretation& r, Index axis) {
        const Index tokens = r.x.shape().all_tokens();
        for (Index i = 0; i < std::ssize(r.positions); ++i)
          r.positions[i] = r.seen.positions[axis * tokens + i % tokens];
      });
}

}  // namespace ropecheck
