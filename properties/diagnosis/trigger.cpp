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
constexpr Index kMostElementsVaried = Index{1} << 16;

/// Another size that had to follow would confuse a rule.
bool differs_only_in(Size size, const Case& c, const Case& failing) {
  const bool whole = failing.spec.rotary_dim == failing.spec.head_dim;
  return std::ranges::all_of(all_values<Size>(), [&](Size other) {
    return other == size || (other == Size::rotary_dim && whole) ||
           size_in(c, 0, other) == size_in(failing, 0, other);
  });
}

class Rules {
 public:
  Rules(const Declaration& declaration, const Case& failing,
        const std::function<bool(const Case&)>& fails)
      : declaration_(declaration), failing_(failing), fails_(fails) {}

  /// `change` gives the quantity a value, and says whether all else stayed as it was.
  void try_values(std::string_view quantity, Index own, std::vector<Index> values,
                  const std::function<bool(Case&, Index)>& change) {
    failed_ = {{own, true}};
    const auto try_each = [&](const std::vector<Index>& some) {
      for (const Index value : some) {
        // With no tokens, nothing is touched; that says nothing of another failure.
        if (value < 1 || failed_.contains(value)) continue;
        Case c = failing_;
        if (change(c, value) && !malformation(c) && !objection(declaration_, c)) failed_[value] = fails_(c);
      }
    };
    // Every rule passes one of these, and a hang is slow to try.
    try_each({1, 2, own - 2, own - 1, own + 2, 2 * own, 64});
    if (failed_.size() > 1 && predicts([](Index) { return true; })) return;
    for (Index small = 3; small <= 12; ++small) values.push_back(small);
    values.insert(values.end(), {16, 24, 32, 3 * own});
    for (Index step = 1; step <= 64; step *= 2) values.push_back(own + step);
    try_each(values);
const std::string rule = rule_for(own);
    if (!rule.empty())
      trigger.text += fmt::format("{}{} {}", trigger.text.empty() ? "" : " and ", quantity, rule);
  }

  Trigger trigger;

 private:
  bool predicts(const std::function<bool(Index)>& rule) const {
    return std::ranges::all_of(failed_, [&](const auto& entry) { return rule(entry.first) == entry.second; });
  }

  std::string rule_for(Index own) {
if (failed_.size() < kFewestSizes || predicts([](Index) { return true; })) return "";
    if (predicts([&](Index size) { return size == own; })) {
      trigger.is_narrow = true;
      return fmt::format("is {}", own);
    }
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

  const Declaration& declaration_;
  const Case& failing_;
  const std::function<bool(const Case&)>& fails_;
  std::map<Index, bool> failed_;
};

}  // namespace

Trigger find_trigger(const Declaration& declaration, const Case& failing,
                     const std::function<bool(const Case&)>& fails) {
  const Call& call = failing.calls.front();
  if (failing.calls.size() > 1 || call.token_step > 1 ||
      call.shape(failing.spec).elements() > kMostElementsVaried)
    return {};
  Rules rules(declaration, failing, fails);
  for (const Size size : all_values<Size>()) {
    // Where the whole head is rotated, the two sizes are one.
    if (size == Size::rotary_dim && failing.spec.rotary_dim == failing.spec.head_dim) continue;
    std::vector<Index> multiples;
    for (Index factor = 1; factor <= 8 && size == Size::q_heads; ++factor)
      multiples.push_back(factor * call.k_heads);
    rules.try_values(name(size), size_in(failing, 0, size), multiples, [&](Case& c, Index value) {
      resize(c, 0, size, value);
      c.calls.front().data = {Pattern::gaussian};
      return differs_only_in(size, c, failing);
    });
  }
  // Position 0 turns nothing, and so hides most mistakes.
  if (call.positions.size() == 1 && call.positions.front() > 1) {
    rules.try_values("the position", call.positions.front(), {}, [](Case& c, Index value) {
      c.calls.front().positions = {value};
      return true;
    });
  }
  return rules.trigger;
}

}  // namespace ropecheck
