#include "harness/cases/traits.hpp"

#include <algorithm>

#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

template <class Enum>
auto declares(std::vector<Enum> Declaration::*list, Enum value) {
  return [=](const Declaration& d) { return std::ranges::count(d.*list, value) > 0; };
}

bool rows_differ(const SentCall& sent) {
  const std::vector<Index>& positions = sent.call.positions;
  return !positions.empty() &&
         !std::equal(positions.begin() + sent.call.tokens,
                     positions.begin() + sent.call.batch * sent.call.tokens, positions.begin());
}

void add_spec_traits(std::vector<Trait>& all) {
  for (const Pairing pairing : all_values<Pairing>()) {
    all.push_back(
        {std::string(name(pairing)) + " pairing",
         [=](const SentCall& s) { return s.spec.pairing == pairing; },
         declares(&Declaration::pairings, pairing),
         rule_of(pairing).needs_equal_blocks ? TraitScope::several_axes : TraitScope::spec});
  }
  for (const Axes axes : all_values<Axes>()) {
    all.push_back({axes == Axes::single ? "a single axis" : std::string(name(axes)) + " axes",
                   [=](const SentCall& s) { return s.spec.axes == axes; },
                   declares(&Declaration::axes, axes), TraitScope::several_axes});
  }
  all.push_back({"partial rotation",
                 [](const SentCall& s) { return s.spec.rotary_dim < s.spec.head_dim; },
                 &Declaration::partial, TraitScope::spec});
  all.push_back({"a rotated tail", [](const SentCall& s) { return s.spec.rotated().begin > 0; },
                 declares(&Declaration::windows, Window::tail), TraitScope::spec});
  all.push_back({"reversed sign", [](const SentCall& s) { return s.spec.sign == Sign::reversed; },
                 declares(&Declaration::signs, Sign::reversed), TraitScope::spec});
}

void add_call_traits(std::vector<Trait>& all) {
  all.push_back({"negative positions",
                 [](const SentCall& s) {
                   return !s.call.positions.empty() && std::ranges::min(s.call.positions) < 0;
                 },
                 takes_negative_positions});
  all.push_back({"per-row positions", rows_differ, [](const Declaration& d) {
                   return d.positions == Sharing::per_row && d.max_batch != 1 &&
                          offers(d, Ability::any_positions);
                 }});
  all.push_back(
      {"unequal q and k heads",
       [](const SentCall& s) { return s.call.k_heads > 0 && s.call.k_heads != s.call.q_heads; },
       [](const Declaration& d) {
         return d.takes_k() && d.layout != Layout::bsd && d.max_heads != 1 && !d.table_heads;
       }});
  all.push_back({"strided views", [](const SentCall& s) { return s.call.storage.has_views(); },
                 [](const Declaration& d) { return d.strides != Strides::dense; }});
  all.push_back({"in-place calls",
                 [](const SentCall& s) { return is_in_place(s.declaration, s.call); },
                 [](const Declaration& d) { return d.in_place != InPlace::never; }});
  for (const Feature* feature : all_features()) all.push_back(feature->trait());
  all.push_back({std::string(kEmptyTrait), [](const SentCall& s) { return s.tokens() == 0; },
                 [](const Declaration& d) { return d.empty != Empty::never; }});
  all.push_back({.name = "tokens x heads past 10000",
                 .is_in = [](const SentCall& s) { return s.query_vectors() > 10000; },
                 .scope = TraitScope::big_call});
  all.push_back({.name = "tokens past 65535",
                 .is_in = [](const SentCall& s) { return s.tokens() > 65535; },
                 .scope = TraitScope::long_call});
}

}  // namespace

const std::vector<Trait>& all_traits() {
  static const std::vector<Trait> traits = [] {
    std::vector<Trait> all;
    all.reserve(kTraitLimit);
    for (const DType dtype : kInputTypes) {
      all.push_back({std::string(name(dtype)),
                     [=](const SentCall& s) { return s.call.dtype == dtype; },
                     declares(&Declaration::dtypes, dtype)});
    }
    add_spec_traits(all);
    add_call_traits(all);
    std::stable_partition(all.begin(), all.end(),
                          [](const Trait& trait) { return trait.scope != TraitScope::huge_call; });
    return all;
  }();
  return traits;
}

}  // namespace ropecheck
