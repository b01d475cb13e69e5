#include "properties/diagnosis/trigger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "properties/core/admission.hpp"
#include "properties/core/resize.hpp"

namespace ropecheck {
namespace {

/// A rule must have been tried on this many sizes.
constexpr std::size_t kFewestSizes = 8;

/// Another size that had to follow would confuse a rule.
bool differs_only_in(Size size, const Case& c, const Case& failing) {
  const bool whole = failing.spec.rotary_dim == failing.spec.head_dim;
  return std::ranges::all_of(all_values<Size>(), [&](Size other) {
    return other == size || (other == Size::rotary_dim && whole) ||
           size_in(c, 0, other) == size_in(failing, 0, other);
  });
}

std::string rule_for(const std::map<Index, bool>& failed, Index own) {
  const auto predicts = [&](auto rule) {
    return std::ranges::all_of(
        failed, [&](const auto& entry) { return rule(entry.first) == entry.second; });
  };
  if (failed.size() < kFewestSizes || predicts([](Index) { return true; })) return "";
  if (predicts([&](Index size) { return size == own; })) return fmt::format("is {}", own);
  if (predicts([&](Index size) { return size >= own; })) return fmt::format("is {} or more", own);
  for (Index width = 2; width <= 64; width *= 2) {
    if (predicts([&](Index size) { return size % width != 0; }))
      return fmt::format("is not a multiple of {}", width);
    if (own % width != 0 && predicts([&](Index size) { return size % width == own % width; }))
      return fmt::format("is {} more than a multiple of {}", own % width, width);
    if (predicts([&](Index size) { return size > width && size % width != 0; }))
      return fmt::format("is above {0} and not a multiple of {0}", width);
  }
  return predicts([](Index size) { return (size & (size - 1)) != 0; }) ? "is not a power of two"
                                                                       : "";
}

}  // namespace

std::string find_trigger(const Declaration& declaration, const Case& failing,
                         const std::function<bool(const Case&)>& fails) {
  if (failing.calls.size() > 1 || failing.calls.front().token_step > 1) return "";
  std::string trigger;
  for (const Size size : all_values<Size>()) {
    // Where the whole head is rotated, the two sizes are one.
    if (size == Size::rotary_dim && failing.spec.rotary_dim == failing.spec.head_dim) continue;
    const Index own = size_in(failing, 0, size);
    std::map<Index, bool> failed{{own, true}};
    std::vector<Index> values = index_range(1, 13);
    values.insert(values.end(), {16, 24, 32, 64, own - 2, own - 1, own + 1, own + 2, own + 4,
                                 own + 8, own + 16, own + 32, own + 64, 2 * own, 3 * own});
    for (Index multiple = 2; multiple <= 9 && size == Size::q_heads; ++multiple)
      values.push_back(multiple * failing.calls.front().k_heads);
    for (const Index value : values) {
      // With no tokens, nothing is touched; that says nothing of another failure.
      if (value < 1 || failed.contains(value)) continue;
      Case c = failing;
      c.calls.front().data = {Pattern::gaussian};
      resize(c, 0, size, value);
      if (differs_only_in(size, c, failing) && !malformation(c) && !objection(declaration, c))
        failed[value] = fails(c);
    }
    const std::string rule = rule_for(failed, own);
    if (!rule.empty())
      trigger += fmt::format("{}{} {}", trigger.empty() ? "" : " and ", name(size), rule);
  }
  return trigger;
}

}  // namespace ropecheck
