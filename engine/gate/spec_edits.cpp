#include <algorithm>
#include <numeric>

#include "engine/gate/edits.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/resize.hpp"
#include "harness/kinds/kind.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck {
namespace {

/// Keeps the last `planes` planes and the first `unrotated` other channels.
void keep_channels(Case& c, int planes, int unrotated) {
  Spec smaller = c.spec;
  smaller.rotary_dim = 2 * planes;
  smaller.head_dim = 2 * planes + unrotated;
  const int dropped = c.spec.planes() - planes;
  const std::vector<int> map = axis_map(c.spec);

  std::vector<Index> kept(smaller.head_dim);
  std::iota(kept.begin() + smaller.unrotated().begin, kept.begin() + smaller.unrotated().end,
            c.spec.unrotated().begin);
  for (int i = 0; i < planes; ++i) {
    const Pair<int> from = channels_of(c.spec.pairing, c.spec.planes(), dropped + i);
    const Pair<int> to = channels_of(c.spec.pairing, planes, i);
    kept[smaller.rotated().begin + to.first] = c.spec.rotated().begin + from.first;
    kept[smaller.rotated().begin + to.second] = c.spec.rotated().begin + from.second;
  }
  for (Call& call : c.calls)
    call.data.values = values_after(c.spec, call, Dimension::channels, kept);

  Schedule& s = smaller.schedule;
  for (auto* list : s.lists()) {
    if (!list->empty()) list->erase(list->begin(), list->begin() + dropped);
  }
  if (s.moving_planes != 0) s.moving_planes = std::max<Index>(s.moving_planes - dropped, 1);
  for (int i = 0; i < dropped && !smaller.sections.empty(); ++i)
    --*std::ranges::max_element(smaller.sections);
  if (smaller.sections.empty())
    share_planes(smaller, smaller.axes, std::span<const int>(map).subspan(dropped),
                 c.spec.axis_count());
  c.spec = smaller;
}

/// Brings a threshold and the calls around it closer to 0 together.
void lower_threshold(Case& c, Index distance) {
  for (auto* length :
       {&c.spec.schedule.original_max_position_embeddings, &c.spec.max_position_embeddings}) {
    if (*length != 0) *length -= distance;
  }
  for (Call& call : c.calls) {
    for (auto* positions : {&call.positions, &call.second_positions}) {
      for (Index& position : *positions) position -= position >= distance ? distance : 0;
    }
  }
  for (const TargetKind* kind : all_kinds()) kind->shorten(c, distance);
}

void add_size_edits(const Spec& spec, std::vector<Edit>& edits) {
  const auto keep = [&](Index planes, Index unrotated) {
    edits.emplace_back(
        [=](Case& c) { keep_channels(c, static_cast<int>(planes), static_cast<int>(unrotated)); });
  };
  const Index planes = spec.planes();
  const Index unrotated = spec.head_dim - spec.rotary_dim;
  for (const Index count : toward(1, planes)) keep(count, unrotated);
  // For a target that takes only certain head sizes.
  for (const Index count : toward(1, spec.head_dim / 2)) {
    const Index kept = std::min(count, planes);
    if (2 * (count - kept) <= unrotated) keep(kept, 2 * (count - kept));
  }
  for (const Index pairs : toward(0, (unrotated + 1) / 2)) keep(planes, 2 * pairs);
}

}  // namespace

std::vector<Edit> spec_simplifications(const Spec& spec) {
  std::vector<Edit> edits;
  const auto reset = [&](auto member) {
    edits.emplace_back([=](Case& c) { c.spec.*member = Spec{}.*member; });
  };
  // What is left of the spec at the end is what the failure needs.
  reset(&Spec::schedule);
  reset(&Spec::max_position_embeddings);
  for (int axis = 0; axis < spec.axis_count() && spec.axis_count() > 1; ++axis) {
    edits.emplace_back([=](Case& c) { keep_axis(c, axis); });
  }
  visit_parameters([&](std::string_view key, auto member) {
    if (takes(spec.schedule.kind, key))
      edits.emplace_back([=](Case& c) { c.spec.schedule.*member = Schedule{}.*member; });
  });
  if (depends_on_length(spec.schedule.kind) && !thresholds(spec).empty()) {
    const Index threshold = thresholds(spec).front();
    for (const Index goal : toward(1, threshold))
      edits.emplace_back([=](Case& c) { lower_threshold(c, threshold - goal); });
  }
  add_size_edits(spec, edits);
  reset(&Spec::base);
  reset(&Spec::pairing);
  reset(&Spec::window);
  reset(&Spec::sign);
  return edits;
}

}  // namespace ropecheck
