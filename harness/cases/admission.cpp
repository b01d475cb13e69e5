#include "harness/cases/admission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/limits.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/grid.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::ranges::find(range, value) != range.end();
}

Objection position_objection(const Declaration& d, const Spec& spec, const Call& call,
                             const std::vector<Index>& positions) {
  // A cache that counts its positions has them checked as a whole script.
  if (positions.empty() || (call.operation == Operation::append && !d.given_positions))
    return std::nullopt;
  if (d.has_grid()) {
    return positions == derived_positions(d, call, positions) ? Objection{}
                                                              : "positions are not the grid's";
  }
  const Index lowest = lowest_position(d, spec);
  const Index highest = highest_position(d, spec);
  const Index tokens = call.batch * call.tokens;
  const std::vector<Index> starts = call.boundaries();
  auto sequence = starts.begin();
  for (Index i = 0; i < std::ssize(positions); ++i) {
    if (i % tokens == 0) sequence = starts.begin();
    while (sequence[1] <= i % tokens) ++sequence;
    const Index position = positions[i];
    const double coordinate = static_cast<double>(position) * call.spacing;
    if (coordinate < static_cast<double>(lowest) || coordinate > static_cast<double>(highest) ||
        std::abs(position) > kSpacedPositionLimit) {
      return fmt::format("position {} is outside {} to {}", coordinate, lowest, highest);
    }
    if (d.positions == Sharing::shared && position != positions[i - *sequence]) {
      return "rows have different positions, and positions are declared shared";
    }
  }
  if (d.position_form == PositionForm::ids) return std::nullopt;
  if (positions != derived_positions(d, call, positions)) {
    return d.position_form == PositionForm::offsets
               ? "positions are not consecutive, and the target takes offsets"
               : "the target counts positions from 0 by itself";
  }
  if (std::ranges::min(offsets_of(call, positions)) < lowest)
    return fmt::format("a sequence begins below position {}", lowest);
  return std::nullopt;
}

/// A target that is handed its frequencies need not know the schedule, nor one that is handed each
/// token's cos and sin the axes.
Objection arrangement_objection(const Declaration& d, const Spec& spec) {
  const auto undeclared = [](std::string_view what, auto value) {
    return fmt::format("{} {} is not declared", what, name(value));
  };
  const ScheduleKind family = spec.schedule.family();
  const bool handed =
      d.angles != AngleForm::spec && (!rule_of(family).decays || delivers_cos_sin(d.angles));
  if (!handed && std::ranges::count(d.schedules, family, family_of) == 0) {
    return undeclared("schedule", family);
  }
  if (!contains(d.pairings, spec.pairing)) return undeclared("pairing", spec.pairing);
  if (spec.rotary_dim != spec.head_dim) {
    if (!d.partial) return "partial rotation is not declared";
    if (!contains(d.windows, spec.window)) return undeclared("window", spec.window);
  }
  if (!contains(d.signs, spec.sign)) return undeclared("sign", spec.sign);
  if (rule_of(spec.axes).list && !d.axis_counts.empty() &&
      !contains(d.axis_counts, spec.axis_count()))
    return fmt::format("{} axes are not among axis_counts", spec.axis_count());
  const bool merged = d.angles == AngleForm::cos_sin && d.position_form == PositionForm::ids;
  return merged || contains(d.axes, spec.axes) ? Objection{} : undeclared("axes", spec.axes);
}

bool same_rotation(Spec a, const Spec& b) {
  if (!rule_of(a.schedule.kind).depends_on_context)
    a.max_position_embeddings = b.max_position_embeddings;
  return a == b;
}

bool has_strided_channels(const View& view) {
  return view.padding.back() != 0 ||
         (!view.order.empty() && view.order.back() != Dimension::channels);
}

/// The least that a target must declare to be given this storage.
Strides strides_needed(const Storage& storage) {
  if (contains(storage.broadcast, Dimension::channels) || storage.positions != View{} ||
      std::ranges::any_of(storage.inputs, has_strided_channels) ||
      std::ranges::any_of(storage.outputs, has_strided_channels))
    return Strides::any;
  return storage.has_views() ? Strides::unit_last : Strides::dense;
}

Objection storage_objection(const Declaration& d, const Storage& storage) {
  if (storage.in_place && d.in_place == InPlace::never) return "in-place calls are not declared";
  const Strides needed = strides_needed(storage);
  if (needed == Strides::dense || needed == d.strides || d.strides == Strides::any)
    return std::nullopt;
  return fmt::format("it needs strides {}, and {} is declared", name(needed), name(d.strides));
}

}  // namespace

std::vector<Invalid> recognisable_requests(const Declaration& d) {
  std::vector<Invalid> requests;
  if (d.sees_spec) requests.push_back(Invalid::odd_rotary_dim);
  if (d.sees_spec || d.angles != AngleForm::spec) requests.push_back(Invalid::oversized_rotary_dim);
  if (indexes_by_position(d.angles) && offers(d, Ability::any_positions)) {
    requests.insert(requests.end(), {Invalid::negative_position, Invalid::past_table});
  }
  return requests;
}

Index lowest_position(const Declaration& declaration, const Spec& spec) {
  if (declaration.position_form == PositionForm::implied) return 0;
  return std::max(declaration.min_position, -position_reach(spec));
}

Index highest_position(const Declaration& declaration, const Spec& spec) {
  const Index highest = std::min(declaration.max_position, last_position(spec));
  if (!indexes_by_position(declaration.angles)) return highest;
  return std::min(highest, kTableEntryLimit / spec.planes() - 1);
}

bool keeps_planes_in_place(const Declaration& d) {
  return std::ranges::none_of(
      d.pairings, [](Pairing pairing) { return rule_of(pairing).written_as.has_value(); });
}

bool can_shift(const Spec& spec) { return turns_continuously(spec); }

Objection hidden_keys_objection(const Declaration& d, ScheduleKind kind) {
  if (!d.cache || !d.attends() || !depends_on_length(kind)) return std::nullopt;
  return fmt::format(
      "under {} a cache may keep or redo its keys, and attention hides which; judge it as a "
      "function",
      name(kind));
}

Objection objection(const Declaration& d, const Spec& spec) {
  if (auto found = hidden_keys_objection(d, spec.schedule.kind)) return found;
  if (auto found = d.has_grid() ? grid_objection(d, spec) : std::nullopt) return found;
  if (d.built_once && rule_of(spec.schedule.kind).keeps_longest(spec, kPositionLimit))
    return fmt::format("{} remembers its calls, so its instances cannot be built once",
                       name(spec.schedule.kind));
  if (!d.nope.empty() && spec.rotary_dim >= spec.head_dim)
    return "the target takes unrotated parts, and every channel is rotated";
  if (rule_of(spec.schedule.kind).decays && delivers_cos_sin(d.angles) && d.takes_k()) {
    return fmt::format("{} gives q and k different gains, which one table cannot hold",
                       name(spec.schedule.family()));
  }
  if (highest_position(d, spec) <= std::max<Index>(lowest_position(d, spec), 0) &&
      d.max_position > 0) {
    return "the declared positions lie outside the spec's context";
  }
  if (d.token_multiple > 1 &&
      highest_position(d, spec) + 1 - std::max<Index>(lowest_position(d, spec), 0) <
          d.token_multiple)
    return "the spec has fewer positions than token_multiple";
  if (d.spec)
    return same_rotation(spec, *d.spec) ? Objection{} : "the target is fixed to another spec";
  if (auto found = arrangement_objection(d, spec)) return found;
  if (!d.rotary_dims.empty() && !contains(d.rotary_dims, spec.rotary_dim))
    return fmt::format("rotary_dim {} is not declared", spec.rotary_dim);
  const bool declared = d.head_dims.empty() ? spec.head_dim % 2 == 0 && spec.head_dim <= 512
                                            : contains(d.head_dims, spec.head_dim);
  return declared ? Objection{} : fmt::format("head_dim {} is not declared", spec.head_dim);
}

Objection objection(const Declaration& d, const Spec& spec, const Call& call) {
  if (auto found = kind_of(d).call_objection(d, spec, call)) return found;
  if (!contains(d.dtypes, call.dtype)) return fmt::format("{} is not declared", name(call.dtype));
  for (const Feature* feature : all_features()) {
    if (auto found = feature->objection({d, spec, call})) return found;
  }
  if (!call.carries_data()) return std::nullopt;
  if (d.takes_k() != (call.k_heads > 0)) return "the case and the target differ in having a k";
  if (d.layout == Layout::bsd && call.q_heads != 1) return "layout bsd has one head";
  if (auto found = limit_objection(d, call)) return found;
  if (auto found = storage_objection(d, call.storage)) return found;
  if (auto found = position_objection(d, spec, call, call.positions)) return found;
  return position_objection(d, spec, call, call.second_positions);
}

Objection objection(const Declaration& d, const Case& c) {
  if (auto found = objection(d, c.spec)) return found;
  if (c.invalid != Invalid::none && !contains(recognisable_requests(d), c.invalid)) {
    return fmt::format("the target is not told enough to recognise {}", name(c.invalid));
  }
  const bool has_table = delivers_table(d.angles);
  if (c.table_dtype && has_table && !contains(d.table_dtypes, *c.table_dtype)) {
    return fmt::format("a table in {} is not declared", name(*c.table_dtype));
  }
  for (const Call& call : c.calls) {
    if (auto found = objection(d, c.spec, call)) return found;
  }
  return kind_of(d).case_objection(d, c);
}

Case regrouped_for(const Declaration& declaration, Case c) {
  for (Call& call : c.calls) {
    if (!declaration.takes_k()) {
      call.q_heads += std::exchange(call.k_heads, 0);
    } else if (call.k_heads == 0 && call.carries_data()) {
      // k repeats q.
      call.k_heads = call.q_heads;
      const Index token_size = call.q_heads * c.spec.head_dim;
      const std::vector<double> values = std::exchange(call.data.values, {});
      for (auto token = values.begin(); token != values.end(); token += token_size) {
        for (int copy = 0; copy < 2; ++copy) {
          call.data.values.insert(call.data.values.end(), token, token + token_size);
        }
      }
    }
  }
  return c;
}

}  // namespace ropecheck
