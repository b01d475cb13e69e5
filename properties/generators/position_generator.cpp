#include <algorithm>
#include <numeric>

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/limits.hpp"
#include "harness/features/sharding.hpp"
#include "properties/generators/parts.hpp"

namespace ropecheck::gens {
namespace {

/// A wide batch reuses so many rows, as drawing is slow.
constexpr Index kMostRows = 37;

/// From 0 to `reach`.
Gen<Index> distances(Index reach) {
  // Beyond these, bf16, f16, 16-bit integers, f32 and 32-bit integers lose a position, and common
  // contexts and tables end.
  static const auto thresholds =
      rc::gen::apply([](Index bits, Index step) { return (Index{1} << bits) + step; },
                     one_of({8, 11, 12, 13, 15, 16, 17, 20, 21, 24, 31}), between(-2, 2));
  const auto any = of_any_size(reach);
  const auto edges =
      weightedOneOf<Index>({{1, between(0, 2)},
                            {1, between(reach - 1, reach)},
                            {2, thresholds},
                            {reach > 4'000'000 ? 1 : 0, between(3'000'000, 4'100'000)}});
  return either(
      40, mapcat(edges, [=](Index distance) { return distance > reach ? any : just(distance); }),
      any);
}

Gen<Index> positions_in(PositionRange range) {
  Gen<Index> positions = distances(std::max<Index>(range.highest, 0));
  if (range.lowest < 0)
    positions =
        either(range.highest <= 0 ? 100 : 15, scaled(distances(-range.lowest), -1), positions);
  return map(positions,
             [range](Index position) { return std::clamp(position, range.lowest, range.highest); });
}

enum class Progression { rising, falling, repeated, padded, restarted, scattered };

/// All that is random about a row, whatever its length.
struct RowPlan {
  std::vector<Index> anchors;  ///< Scattered tokens lie around these, and other rows at the first.
  Index halves_before_anchor;  ///< The row starts at the anchor, runs across it, or ends at it.
  std::uint64_t key;
};

std::vector<Index> row_of(const RowPlan& plan, const Call& call, Index tokens, PositionRange range,
                          Progression progression) {
  const Index anchor = plan.anchors.front();
  const Index span = call.sent_index(std::max<Index>(tokens - 1, 0));
  const Index start = std::max(
      std::min(anchor - span * plan.halves_before_anchor / 2, range.highest - span), range.lowest);
  const auto turning_point = static_cast<Index>(plan.key % (span + 1));
  const auto position_at = [&](Index token) {
    const Index step = call.sent_index(token);
    const std::uint64_t bits = mix(plan.key, token);
    switch (progression) {
      case Progression::rising:
        return start + step;
      case Progression::falling:
        return start + span - step;
      case Progression::repeated:
        return anchor;
      case Progression::padded:
        return std::max<Index>(step - turning_point, 0);
      case Progression::restarted:
        return step < turning_point ? start + step : step - turning_point;
      case Progression::scattered:
        break;
    }
    const auto near = static_cast<Index>(bits >> 8U & 0xFFFFU) % (2 * tokens) - tokens;
    return plan.anchors[bits % plan.anchors.size()] + (token < 4 ? 0 : near);
  };
  std::vector<Index> row(tokens);
  for (Index token = 0; token < tokens; ++token)
    row[token] = std::clamp(position_at(token), range.lowest, range.highest);
  return row;
}

/// One axis of a call that has tokens.
Gen<std::vector<Index>> along_an_axis(const Call& call, PositionRange range,
                                      Progression progression, bool shared) {
  std::vector<Index> lengths = call.boundaries();
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  std::erase(lengths, 0);
  // Only rows of one length can repeat one another.
  const bool are_rows = lengths.front() == call.tokens;
  const Index count = are_rows ? std::min(shared ? 1 : call.batch, kMostRows) : std::ssize(lengths);
  const auto plans =
      construct<RowPlan>(container<std::vector<Index>>(
                             progression == Progression::scattered ? 4 : 1, positions_in(range)),
                         one_of({0, 0, 1, 2}), seeds());
  const auto joined = [=](const std::vector<RowPlan>& planned, Index reaching) {
    std::vector<std::vector<Index>> rows(count);
    for (Index i = 0; i < count; ++i)
      rows[i] = row_of(planned[i], call, lengths[i], range, progression);
    if (range.reached)
      rows[reaching] = shifted(rows[reaching], range.highest - std::ranges::max(rows[reaching]));
    std::vector<Index> positions;
    for (Index i = 0; i < std::ssize(lengths); ++i)
      positions.insert(positions.end(), rows[i % count].begin(), rows[i % count].end());
    return positions;
  };
  return rc::gen::apply(joined, container<std::vector<RowPlan>>(count, plans),
                        between(0, count - 1));
}

Gen<std::vector<Index>> along_each_axis(int axes, const Call& call, PositionRange range,
                                        Progression progression, bool shared) {
  auto longest = along_an_axis(call, range, progression, shared);
  if (axes == 1) return longest;
  const auto joined = [axes](const std::vector<Index>& first,
                             std::vector<std::vector<Index>> others, Index place) {
    // The tokens of text have one position on all axes.
    if (others.empty()) others.assign(axes - 1, first);
    others.insert(others.begin() + place, first);
    std::vector<Index> positions;
    for (const std::vector<Index>& axis : others)
      positions.insert(positions.end(), axis.begin(), axis.end());
    return positions;
  };
  using Others = std::vector<std::vector<Index>>;
  const auto others = container<Others>(
      axes - 1, along_an_axis(call, {range.lowest, range.highest}, progression, shared));
  return rc::gen::apply(joined, longest, either(85, others, Others{}), between(0, axes - 1));
}

Gen<PositionRange> open_ranges(const Declaration& declaration, PositionRange whole, Index tokens) {
  // Most cases stay where an f32 angle is still sharp. A table has a row for every position up to
  // the largest, so long ones are rare.
  const auto reaches =
      indexes_by_position(declaration.angles)
          ? weightedElement<Index>({{85, 300}, {12, 4200}, {2, 66000}, {1, kPositionLimit}})
          : weightedElement<Index>({{20, 300}, {25, 4200}, {30, 132000}, {25, kPositionLimit}});
  return map(reaches, [=](Index reach) {
    const Index lowest = std::max(whole.lowest, std::min(-reach, whole.highest - reach));
    const Index highest = std::max<Index>(lowest, 0) + (tokens > reach ? reach + tokens : reach);
    const PositionRange part{lowest, std::min(highest, whole.highest)};
    return part.highest - part.lowest + 1 >= tokens ? part : whole;
  });
}

/// Calls of one length share their rotation, so relations hold between them.
Gen<PositionRange> of_one_length(PositionRange range, Index tokens) {
  return map(positions_in(range), [=](Index last) {
    return PositionRange{range.lowest,
                         std::min(std::max(last, range.lowest + tokens - 1), range.highest), true};
  });
}

/// Those of whole sequences, of which the call's rank has some.
Gen<std::vector<Index>> positions_of_a_share(const Declaration& declaration, const Spec& spec,
                                             const Call& call, PositionRange range) {
  const Call whole = unsharded(at_positions(call, call.steps()));
  return map(positions_for(declaration, spec, whole, range, true),
             [whole, tokens = tokens_of_the_rank(call)](const std::vector<Index>& positions) {
               return selected(whole, positions, Dimension::tokens, tokens);
             });
}

}  // namespace

PositionRange swept_range(const CaseRequest& request, const Spec& spec) {
  const Declaration& d = request.declaration;
  const Index highest = highest_position(d, spec);
  const Index first = std::clamp<Index>(0, lowest_position(d, spec), highest);
  const Index count = std::min(highest + 1 - first, kSweptPositions);
  if (!offers(d, Ability::any_positions)) return {first, first + count - 1};
  const Index length = (count + kSweepParts - 1) / kSweepParts;
  const Index begin = first + std::min(request.sweep_part * length, count - length);
  return {begin, begin + length - 1};
}

Gen<PositionRange> position_ranges(const Declaration& declaration, const Spec& spec,
                                   const Call& call) {
  const PositionRange whole{lowest_position(declaration, spec),
                            highest_position(declaration, spec)};
  const bool by_length = depends_on_length(spec.schedule.kind);
  const bool by_table = indexes_by_position(declaration.angles);
  const Index tokens = std::max<Index>(call.whole_tokens(), 1);
  auto usual = mapcat(open_ranges(declaration, whole, tokens), [=, lengths = thresholds(spec)](
                                                                   PositionRange range) {
    auto elsewhere = by_length ? either(60, of_one_length(range, tokens), range) : just(range);
    if (lengths.empty()) return elsewhere;
    // The call is one shorter than a threshold, as long, or one longer.
    const auto lasts = rc::gen::apply(std::plus<Index>{}, elementOf(lengths), between(-2, 0));
    const auto at_a_threshold = mapcat(lasts, [=](Index last) {
      if (last > whole.highest || last - range.lowest + 1 < tokens) return elsewhere;
      return either(by_table && last > 8192 ? 10 : 100,
                    just(PositionRange{range.lowest, last, true}), elsewhere);
    });
    return either(by_length ? 50 : 15, at_a_threshold, elsewhere);
  });
  if (!by_table || !declaration.compiles) return usual;
  // Such a table is longer than its call needs, and a read past a row leaves it only at the last.
  const Index rows =
      allowed_table_rows(declaration, spec, std::max<Index>(whole.lowest, 0) + tokens);
  return either(25, just(PositionRange{whole.lowest, std::min(rows - 1, whole.highest), true}),
                usual);
}

Gen<std::vector<Index>> positions_for(const Declaration& declaration, const Spec& spec,
                                      const Call& call, PositionRange range, bool consecutive) {
  if (declaration.position_form == PositionForm::implied)
    return just(derived_positions(declaration, call, {}));
  if (!offers(declaration, Ability::any_positions) || call.batch * call.tokens == 0)
    return just(consecutive_positions(call.batch, call.tokens, 0));
  if (call.whole_tokens() > call.sent_tokens())
    return positions_of_a_share(declaration, spec, call, range);
  using enum Progression;
  static const auto any = weightedElement<Progression>(
      {{45, rising}, {5, falling}, {5, repeated}, {5, padded}, {10, restarted}, {30, scattered}});
  const auto choices =
      rc::gen::pair(consecutive || !has_position_ids(declaration) ? just(rising) : any,
                    percent(declaration.positions == Sharing::shared ? 100 : 15));
  return mapcat(choices,
                [axes = spec.axis_count(), call, range](std::pair<Progression, bool> drawn) {
                  return along_each_axis(axes, call, range, drawn.first, drawn.second);
                });
}

Gen<Index> shifts_within(PositionRange range, const Call& call) {
  if (call.positions.empty()) return one_of({0});
  const auto [lowest, highest] = std::ranges::minmax(call.positions);
  const auto [second_lowest, second_highest] = std::ranges::minmax(second_positions_of(call));
  const Index up = std::max<Index>(range.highest - std::max(highest, second_highest), 0);
  const Index down = std::max<Index>(std::min(lowest, second_lowest) - range.lowest, 0);
  return weightedOneOf<Index>({{up + 1, either(50, of_any_size(up), up)},
                               {down, scaled(either(50, of_any_size(down), down), -1)}});
}

}  // namespace ropecheck::gens
