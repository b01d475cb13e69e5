// A call of a whole model is dear, so there are few scenarios, and each is a hard one: rows differ,
// windows overflow, and decoding goes on for several steps.
#include "engine/audit/scenarios.hpp"

#include <numeric>

#include "harness/cases/inputs.hpp"

namespace ropecheck::audit {
namespace {

using namespace gens;
using StepList = std::vector<ScenarioStep>;

Gen<ScenarioStep> forwards(Index least, Index most) {
  return with(ScenarioStep{}, &ScenarioStep::tokens, between(least, most));
}

Gen<ScenarioStep> generations(Index least, Index most) {
  return construct<ScenarioStep>(just(ModelAction::generate), between(least, most), between(2, 3));
}

template <class... Each>
Gen<StepList> in_order(Each... steps) {
  return rc::gen::apply([](const auto&... step) { return StepList{step...}; }, steps...);
}

Gen<Scenario> unpadded(const Scenario& start, Gen<StepList> steps) {
  const auto rows = map(between(1, 2), [](Index count) { return std::vector<Index>(count); });
  return mapcat(with(start, &Scenario::steps, std::move(steps)),
                [rows](const Scenario& s) { return with(s, &Scenario::padding, rows); });
}

/// Every row's padding is another, and less than 8.
Gen<Scenario> padded(const Scenario& start, Gen<StepList> steps) {
  const auto paddings = rc::gen::apply(
      [](Index some, Index more, Index first) {
        std::vector<Index> padding{0, some, some + more};
        std::rotate(padding.begin(), padding.begin() + first, padding.end());
        return padding;
      },
      between(2, 4), between(1, 3), between(0, 2));
  return mapcat(with(start, &Scenario::steps, std::move(steps)),
                [paddings](const Scenario& s) { return with(s, &Scenario::padding, paddings); });
}

Gen<StepList> chunked() {
  return in_order(forwards(8, 10), forwards(2, 7), forwards(1, 1), forwards(1, 3));
}

Scenario cached(ModelCache cache = ModelCache::dynamic) { return {.cache = cache}; }

Gen<Scenario> prefills(const Subject& subject, Index index) {
  const bool has_cache = subject.traits.has_cache && index % 2 == 1;
  return unpadded(cached(has_cache ? ModelCache::dynamic : ModelCache::none),
                  in_order(forwards(12, 32)));
}

Gen<Scenario> chunks(const Subject&, Index) { return unpadded(cached(), chunked()); }

Gen<Scenario> decodes(const Subject&, Index) {
  return unpadded(cached(), in_order(generations(4, 20)));
}

Gen<Scenario> on_a_static_cache(const Subject&, Index index) {
  const Scenario start = cached(ModelCache::preallocated);
  return index % 2 == 0 ? unpadded(start, in_order(generations(14, 20)))
                        : padded(start, in_order(generations(8, 16)));
}

Gen<Scenario> on_a_sliding_cache(const Subject& subject, Index index) {
  const bool generates = subject.traits.generates && index % 2 == 1;
  return mapcat(with(cached(ModelCache::sliding), &Scenario::window, between(3, 6)),
                [=](const Scenario& start) {
                  return unpadded(start, generates ? in_order(generations(7, 12)) : chunked());
                });
}

Gen<Scenario> left_padded(const Subject& subject, Index index) {
  const ModelTraits& traits = subject.traits;
  if (traits.generates && index % 2 == 0) return padded(cached(), in_order(generations(8, 14)));
  Scenario start = cached(traits.has_cache ? ModelCache::dynamic : ModelCache::none);
  start.hands_positions = traits.takes_positions && index % 4 != 3;
  return padded(start, traits.has_cache ? chunked() : in_order(forwards(8, 14)));
}

Gen<Scenario> packed(const Subject&, Index) {
  return map(container<std::vector<Index>>(3, between(2, 9)),
             [](const std::vector<Index>& lengths) {
               return Scenario{.steps = {{.tokens = std::reduce(lengths.begin(), lengths.end())}},
                               .hands_positions = true,
                               .lengths = lengths};
             });
}

Gen<Scenario> beam_searches(const Subject&, Index) {
  return mapcat(with(cached(), &Scenario::beams, between(2, 3)),
                [](const Scenario& start) { return padded(start, in_order(generations(8, 10))); });
}

/// Short, since a sliding layer cannot be cropped once its window is full.
Gen<Scenario> crops(const Subject&, Index) {
  const auto crop = construct<ScenarioStep>(just(ModelAction::crop), between(2, 4));
  return unpadded(cached(), in_order(forwards(6, 9), crop, forwards(1, 3), forwards(1, 1)));
}

Gen<Scenario> second_turns(const Subject&, Index index) {
  const auto turns = in_order(generations(8, 10), generations(2, 6));
  return index % 2 == 0 ? unpadded(cached(), turns) : padded(cached(), turns);
}

/// The first call is `reach` positions long.
Scenario reaching(const Subject& subject, Index reach, Index decodes) {
  constexpr Index kTokens = 12;
  Scenario s{.steps = {{.tokens = std::min(kTokens, reach)}},
             .hands_positions = true,
             .jump = std::max<Index>(reach - kTokens, 0)};
  // A dynamic schedule keeps the frequencies of the user's longest call until a short one comes.
  if (!subject.switches.empty()) s.earlier_length = 1;
  if (subject.traits.has_cache) s.cache = ModelCache::dynamic;
  if (subject.traits.has_cache) s.steps.resize(1 + decodes);
  return s;
}

/// The first goes to the end of the context.
Gen<Scenario> far_positions(const Subject& subject, Index index) {
  constexpr Index kDecodes = 2;
  const Index most =
      std::max<Index>(subject.last_position + 1 - (subject.traits.has_cache ? kDecodes : 0), 2);
  const auto reaches =
      index == 0 ? just(most) : oneOf(between(2, most), scaled(near_power_of_two(8, 17), 1, 4));
  return map(reaches, [&subject, most](Index reach) {
    return reaching(subject, std::min(reach, most), kDecodes);
  });
}

/// The first call ends just before the threshold, on it, or just past it. One that ends before it
/// follows a long call.
Gen<Scenario> thresholds_crossed(const Subject& subject, Index index) {
  const Index lead = subject.traits.has_cache ? index % 3 - 1 : (index + 2) % 3 - 1;
  return map(elementOf(subject.switches), [&subject, lead](Index length) {
    const Index reach = std::max<Index>(length + lead, 2);
    Scenario s =
        reaching(subject, reach, std::clamp<Index>(subject.last_position + 1 - reach, 0, 3));
    if (reach < length) s.earlier_length = std::min(2 * length, subject.last_position + 1);
    return s;
  });
}

}  // namespace

Objection Family::why_not(const Subject& subject) const {
  const ModelTraits& traits = subject.traits;
  if ((needs & a_switch) != 0 && subject.switches.empty())
    return "no schedule depends on the length";
  if ((needs & generate) != 0 && !traits.generates) return "the model does not generate";
  if ((needs & cache) != 0 && !traits.has_cache) return "the model returns no cache";
  if ((needs & positions) != 0 && !traits.takes_positions) return "the model takes no position_ids";
  return std::nullopt;
}

std::span<const Family> families() {
  static constexpr std::array<Family, 12> kFamilies{{
      {"prefill", "one call", Family::nothing, prefills},
      {"chunks", "a prompt in several calls", Family::cache, chunks},
      {"generate", "decoding with a dynamic cache", Family::generate, decodes},
      {"static-cache", "decoding with a static cache", Family::generate, on_a_static_cache},
      {"sliding-cache", "a window that overflows", Family::cache, on_a_sliding_cache},
      {"left-padding", "rows of different lengths", Family::nothing, left_padded},
      {"packed", "several sequences in a row", Family::positions, packed},
      {"beam-search", "beams of padded prompts", Family::generate, beam_searches},
      {"crop", "a cache that drops its last tokens", Family::cache, crops},
      {"second-turn", "generate again, on the same cache", Family::generate, second_turns},
      {"far-positions", "up to the end of the context", Family::positions, far_positions},
      {"threshold", "across a length that changes the rotation",
       Family::positions | Family::a_switch, thresholds_crossed},
  }};
  return kFamilies;
}

const Family& find_family(std::string_view name) {
  std::vector<std::string_view> valid;
  for (const Family& family : families()) {
    if (family.name == name) return family;
    valid.push_back(family.name);
  }
  throw_unknown("scenario", name, valid);
}

Scenario generate_scenario(const Family& family, const Subject& subject, std::uint64_t seed,
                           Index index) {
  std::uint64_t stream = 0;
  for (const char letter : family.name) stream = mix(stream, letter);
  Scenario scenario = sample(family.scenarios(subject, index),
                             {seed, stream, static_cast<std::uint64_t>(index), 0});
  if (const auto found = malformation(scenario))
    throw std::logic_error("a malformed scenario was generated: " + *found);
  return scenario;
}

}  // namespace ropecheck::audit
