#include "engine/identity/identify.hpp"

#include <algorithm>
#include <numbers>

#include "engine/diagnosis/interpretation.hpp"
#include "engine/measurement/measurement.hpp"

#include "engine/gate/redeclared.hpp"
#include "engine/identity/elimination.hpp"
#include "harness/cases/limits.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostSampledTokens = 2052;

/// The whole head and half of it, or what is nearest among those that it can be sent.
std::vector<int> rotary_dims_to_ask(const Declaration& declaration, int head_dim) {
  std::vector<int> dims{head_dim / 2 * 2, std::max(head_dim / 8 * 4, 2)};
  if (!declaration.nope.empty()) dims.erase(dims.begin());
  for (int& wanted : dims) {
    if (declaration.rotary_dims.empty()) break;
    wanted = std::ranges::min(declaration.rotary_dims, {}, [&](int size) {
      return std::pair(size > head_dim, std::abs(size - wanted));
    });
  }
  dims.erase(std::unique(dims.begin(), dims.end()), dims.end());
  return dims;
}

std::vector<Spec> questions_for(const Declaration& declaration) {
  if (declaration.spec) return {*declaration.spec};
  const auto& sizes = declaration.head_dims;
  const int head_dim =
      sizes.empty() ? 128
                    : std::ranges::min(sizes, {}, [](int size) { return std::abs(size - 128); });
  std::vector<Spec> questions;
  for (const int rotary_dim : rotary_dims_to_ask(declaration, head_dim)) {
    for (const Pairing pairing : all_values<Pairing>()) {
      if (!rule_of(pairing).is_common) continue;
      // Bases that no model has, so that one which is built in shows.
      Spec& spec = questions.emplace_back(
          Spec{head_dim, rotary_dim, rotary_dim + 1 >= head_dim ? 3e5 : 2e4, pairing});
      // The shape of its positions is part of how it is called.
      share_planes_evenly(declaration, spec);
      if (!declaration.nope.empty()) spec.window = declaration.windows.front();
    }
  }
  return questions;
}

/// Calls in each dtype, from position 0 to the highest, on the data that sets precisions apart.
Observations sample(Target& target, const Conditions& conditions, const Spec& asked) {
  const Declaration& d = target.declaration();

  const Index lowest = std::max<Index>(lowest_position(d, asked), 0);
  const Index highest = std::min<Index>(highest_position(d, asked),
                                        indexes_by_position(d.angles) ? 4096 : Index{1} << 20);
  Observations seen;
  std::uint64_t seed = 0;
  for (const DType dtype : d.dtypes) {
    for (const Pattern pattern : {Pattern::gaussian, Pattern::cancelling, Pattern::subnormal}) {
      for (Index distance = 0; lowest + distance + 3 <= highest; distance = 6 * distance + 5) {
        const Index start = kind_of(d).row_start(lowest + distance);
        const Index tokens = lowest + distance + 4 - start;
        if (tokens >= kMostSampledTokens) break;
        Call call = within_limits(
            d, {.dtype = dtype,
                .tokens = tokens,
                .q_heads = d.layout == Layout::bsd || !offers(d, Ability::any_positions) ? 1 : 8,
                .k_heads = d.takes_k() ? 1 : 0,
                .data = {pattern, ++seed}});
        call.positions = consecutive_positions(asked.axis_count(), call.tokens, start);
        if (!can_preserve(d, dtype, {Invariant::dtype}) || objection(d, asked, call)) continue;
        observe(target, conditions, sender(), {asked, {call}}, seen);
      }
    }
  }
  return seen;
}

/// The tightest first.
std::vector<Precision> precisions_to_try(const Declaration& declaration) {
  std::vector<Precision> all;
  for (const char* text : {"f64", "strict", "f32", "f32,flush=true", "framework",
                           "framework,flush=true", "fast-math", "metal"}) {
    Precision precision = parse_precision(text);
    // A kernel that is handed cos and sin has no angles to be exact in.
    if (precision.angles == AngleType::exact && delivers_cos_sin(declaration.angles)) continue;
    // The softmax's own roundings hide what is finer.
    if (precision.angles != AngleType::f32 && declaration.attends()) continue;
    for (const NormRounding rounding : all_values<NormRounding>()) {
      precision.norm = rounding;
      if ((rounding == NormRounding::usual) == (declaration.norm == NormKind::none))
        all.push_back(precision);
    }
  }
  // Narrow statistics are rare, and their bound is so loose that it hides narrow arithmetic.
  std::stable_partition(all.begin(), all.end(),
                        [](const Precision& p) { return p.norm != NormRounding::narrow; });
  return all;
}

/// Those that the sample meets.
std::vector<Precision> precisions_met(const Declaration& declaration, const Observations& seen,
                                      const Measurement& m) {
  std::vector<Precision> met;
  for (const Precision& precision : precisions_to_try(declaration)) {
    const auto meets = [&](const Observation& observation) {
      Interpretation interpretation(observation, precision);
      interpretation.spec = m.spec;
      interpretation.positions = shifted(interpretation.positions, m.offset);
      return interpretation.rotated_channels_fit();
    };
    try {
      if (!seen.empty() && std::ranges::all_of(seen, meets)) met.push_back(precision);
    } catch (const InputError&) {
      break;  // What was measured is no spec.
    }
  }
  return met;
}

/// The declarations that the probes allow, the widest first. Only conventions are set in them.
std::vector<Declaration> conventions_from(const Identity& identity, const Declaration& interface) {
  const Measurement& main = identity.probes[identity.main].measurement.value();
  const Declaration fixed{.pairings = {main.spec.pairing}, .spec = main.spec};
  Spec turned = main.asked;
  turned.sign = main.spec.sign;
  turned.pairing = main.spec.pairing;
  if (interface.spec || main.spec != turned || identity.probes.size() == 1) return {fixed};
  Declaration d{.schedules = interface.schedules};
  d.signs = {main.spec.sign};
  d.axes = {main.spec.axes};
  for (const Probe& probe : identity.probes) {
    if (!probe.measurement) continue;
    const Spec& seen = probe.measurement->spec;
    if (seen.rotary_dim != probe.asked.rotary_dim || seen.base != probe.asked.base ||
        seen.schedule != probe.asked.schedule)
      continue;
    if (std::ranges::count(d.pairings, seen.pairing) == 0) d.pairings.push_back(seen.pairing);
    if (seen.rotary_dim + 1 >= seen.head_dim) continue;
    d.partial = true;
    d.windows = {seen.window};
  }
  // No probe has a schedule.
  Declaration unscaled = d;
  unscaled.schedules = Declaration{}.schedules;
  return {d, unscaled, fixed};
}

/// The target's own declaration, once the suggestion is pasted into it.
Declaration pasted(Declaration own, const Declaration& suggested) {
  const auto conventions = [](auto& d) {
    return std::tie(d.pairings, d.precision, d.schedules, d.windows, d.signs, d.axes, d.spec,
                    d.partial);
  };
  conventions(own) = conventions(suggested);
  return own;
}

Identity identify_rotation(Target& target, const Conditions& conditions,
                           const std::optional<Spec>& spec) {
  const Declaration& declaration = target.declaration();
  const DType finest = std::ranges::min(declaration.dtypes, {}, [&](DType dtype) {
    return std::pair(!can_preserve(declaration, dtype, {Invariant::dtype}),
                     dtype == DType::f64 ? 0x1p-20 : unit_roundoff(dtype));
  });
  const bool is_opaque = declaration.is_fused() || declaration.has_grid();
  Identity identity;
  for (const Spec& asked : spec ? std::vector{*spec} : questions_for(declaration)) {
    Probe& probe = identity.probes.emplace_back(Probe{asked});
    try {
      probe.measurement = is_opaque && why_unmeasurable(declaration, asked, finest)
                              ? measure_by_elimination(target, conditions, asked)
                              : measure(target, conditions, asked, finest);
    } catch (const Unmeasurable& unmeasurable) {
      probe.problem = unmeasurable.reason;
    }
  }
  const auto rank = [](const Probe& probe) {
    if (!probe.measurement) return 3;
    if (probe.measurement->is_as_asked() && probe.asked.rotary_dim + 1 >= probe.asked.head_dim)
      return 0;
    return probe.measurement->spec.schedule.kind == ScheduleKind::listed ? 2 : 1;
  };
  const auto main = std::ranges::min_element(identity.probes, {}, rank);
  identity.main = main - identity.probes.begin();
  if (!main->measurement) return identity;
  // A sample shows only the rotation, so a fused kernel's precision is the first that passes.
  const std::vector<Precision> precisions =
      is_opaque ? precisions_to_try(declaration)
                : precisions_met(declaration, sample(target, conditions, main->asked),
                                 *main->measurement);
  if (!precisions.empty() && !is_opaque) identity.precision = precisions.front();
  for (Declaration& d : conventions_from(identity, declaration)) {
    d.dtypes = declaration.dtypes;
    static_cast<GridConvention&>(d) = declaration;
    std::tie(d.norm, d.norm_weight, d.norm_order) =
        std::tie(declaration.norm, declaration.norm_weight, declaration.norm_order);
    for (const Precision& precision : precisions) {
      d.precision = precision;
      if (!passes_as(pasted(declaration, d), target, conditions)) continue;
      identity.precision = precision;
      identity.suggested = d;
      return identity;
    }
  }
  return identity;
}

/// The declaration with each other weight and order that its norm may have.
std::vector<Declaration> with_other_norms(const Declaration& declared) {
  std::vector<Declaration> others;
  if (declared.norm == NormKind::none) return others;
  for (const NormOrder order : all_values<NormOrder>()) {
    for (const NormWeight weighting : all_values<NormWeight>()) {
      Declaration d = declared;
      std::tie(d.norm_order, d.norm_weight) = std::pair(order, weighting);
      // Whether there is a weight at all is part of how it is called.
      if (d != declared &&
          (weighting == NormWeight::none) == (declared.norm_weight == NormWeight::none))
        others.push_back(d);
    }
  }
  return others;
}

/// The declaration with each other kind of coordinates that a grid without a box may have.
std::vector<Declaration> with_other_grids(const Declaration& declared) {
  std::vector<Declaration> others;
  if (!declared.has_grid() || declared.has_box() || indexes_by_position(declared.angles))
    return others;
  for (const double scale : {declared.grid_scale, 1.0, 2 * std::numbers::pi}) {
    for (const GridCoordinates coordinates : all_values<GridCoordinates>()) {
      Declaration d = declared;
      std::tie(d.grid_coordinates, d.grid_scale) = std::pair(coordinates, scale);
      if (d.has_grid() && !d.has_box() && d != declared && std::ranges::count(others, d) == 0 &&
          (!d.grid_text || coordinates <= GridCoordinates::centred))
        others.push_back(d);
    }
  }
  return others;
}

}  // namespace

Identity identify(Target& target, const Conditions& conditions, const std::optional<Spec>& spec) {
  Identity identity = identify_rotation(target, conditions, spec);
  std::vector<Declaration> others = with_other_norms(target.declaration());
  std::ranges::move(with_other_grids(target.declaration()), std::back_inserter(others));
  for (const Declaration& other : others) {
    if (identity.suggested) break;
    Redeclared redeclared(target, other);
    if (Identity found = identify_rotation(redeclared, conditions, spec); found.suggested)
      identity = std::move(found);
  }
  if (!identity.probes[identity.main].measurement)
    throw InputError("no rotation could be measured: " + identity.probes[identity.main].problem);
  identity.declared = target.declaration();
  return identity;
}

}  // namespace ropecheck
