#include "harness/cases/resize.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

/// New rows repeat the old ones, and new tokens count on from the last.
void set_rows(Call& call, int axes, Index batch, Index tokens) {
  for (const auto member : {&Call::positions, &Call::second_positions}) {
    const std::vector<Index> old = std::exchange(call.*member, {});
    if (old.empty() && (member == &Call::second_positions || call.operation != Operation::rotate))
      continue;
    for (Index row = 0; row < axes * batch; ++row) {
      for (Index token = 0; token < tokens; ++token) {
        const Index known = old.empty() ? 0 : std::min(token, call.tokens - 1);
        const Index start =
            old.empty()
                ? 0
                : old[(row / batch * call.batch + row % batch % call.batch) * call.tokens + known];
        (call.*member).push_back(start + call.sent_index(token - known));
      }
    }
  }
  call.batch = batch;
  call.tokens = tokens;
  for (const Feature* feature : all_features()) feature->follow_resize(call);
}

void set_rotary_dim(Spec& spec, int rotary_dim) {
  std::vector<int> map = axis_map(spec);
  const int axis_count = spec.axis_count();
  spec.rotary_dim = rotary_dim;
  Schedule& schedule = spec.schedule;
  for (auto* list : schedule.lists()) {
    if (!list->empty()) list->resize(spec.planes(), double{list->back()});
  }
  schedule.moving_planes = std::min<Index>(schedule.moving_planes, spec.planes());
  // Each axis keeps its share of the planes.
  const std::vector<int> old = std::exchange(map, std::vector<int>(spec.planes()));
  for (std::size_t i = 0; i < map.size(); ++i) map[i] = old[i * old.size() / map.size()];
  share_planes(spec, spec.axes, map, axis_count);
}

void resize_call(Call& call, int axes, CaseExtent size, Index value) {
  if (size == CaseExtent::tokens) set_rows(call, axes, call.batch, value);
  if (size == CaseExtent::batch) set_rows(call, axes, value, call.tokens);
  if (size == CaseExtent::q_heads) {
    call.q_heads = value;
    if (call.k_heads > 0) call.k_heads = std::gcd(call.k_heads, value);
  } else if (size == CaseExtent::k_heads && value > 0) {
    call.k_heads = value;
    call.q_heads = std::max<Index>(call.q_heads / value, 1) * value;
  }
}

}  // namespace

Index size_in(const Case& c, std::size_t call, CaseExtent size) {
  const Call& own = c.calls[call];
  const std::array<Index, 6> sizes{own.tokens,  own.batch,       own.q_heads,
                                   own.k_heads, c.spec.head_dim, c.spec.rotary_dim};
  return sizes.at(static_cast<std::size_t>(size));
}

void resize(Case& c, std::size_t call, CaseExtent size, Index value) {
  const bool shared = c.is_script() && size != CaseExtent::tokens;
  for (Call& each : c.calls) {
    if (each.data.pattern == Pattern::given) each.data = {Pattern::gaussian};
    if (each.carries_data() && (shared || &each == &c.calls[call]))
      resize_call(each, c.spec.axis_count(), size, value);
  }
  if (!counts_channels(size)) return;
  Spec& spec = c.spec;
  const auto channels = static_cast<int>(value);
  const bool whole = spec.rotary_dim == spec.head_dim;
  if (size == CaseExtent::rotary_dim || whole || channels < spec.rotary_dim)
    set_rotary_dim(spec, channels);
  spec.head_dim = size == CaseExtent::head_dim ? channels : std::max(spec.head_dim, channels);
}

void keep_axis(Case& c, int axis) {
  for (Call& call : c.calls) {
    for (auto* positions : {&call.positions, &call.second_positions}) {
      const Index tokens = std::ssize(*positions) / c.spec.axis_count();
      *positions = {positions->begin() + axis * tokens, positions->begin() + (axis + 1) * tokens};
    }
  }
  share_planes(c.spec, Axes::single, {}, 1);
}

}  // namespace ropecheck
