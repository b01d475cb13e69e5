#include "harness/cases/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "reference/spec.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostInAScenario = 4096;

bool are_small(const std::vector<Index>& counts, Index least) {
  return std::ssize(counts) <= 64 && std::ranges::all_of(counts, [=](Index count) {
           return count >= least && count <= kMostInAScenario;
         });
}

/// Every row must have a token of its own after each step.
bool do_steps_fit(const Scenario& s) {
  Index seen = 0;
  for (const ScenarioStep& step : s.steps) {
    const bool generates = step.action == ModelAction::generate;
    if (generates != s.generates() || (step.decodes != 0 && !generates) ||
        !are_small({step.tokens, step.decodes + 1}, 1) ||
        (step.action == ModelAction::crop && (s.jump != 0 || s.cache != ModelCache::dynamic)))
      return false;
    seen += step.action == ModelAction::crop ? -step.tokens : step.tokens;
    if (seen <= std::ranges::max(s.padding)) return false;
    seen += step.decodes;
  }
  return s.steps.back().action != ModelAction::crop;
}

std::string step_text(const ScenarioStep& step) {
  const std::string tokens = fmt::format("{} token{}", step.tokens, step.tokens == 1 ? "" : "s");
  if (step.action == ModelAction::generate)
    return fmt::format("generate from {}, and decode {}", tokens, step.decodes);
  return fmt::format("{} {}", name(step.action), tokens);
}

}  // namespace

Index Scenario::sequence_of(Index row, Index slot) const {
  Index sequence = row;
  for (; sequence < std::ssize(lengths) && slot >= lengths[sequence]; ++sequence)
    slot -= lengths[sequence];
  return sequence;
}

Index Scenario::position_of(Index row, Index slot) const {
  if (!lengths.empty())
    return slot - std::reduce(lengths.begin(), lengths.begin() + sequence_of(row, slot));
  // A plain `forward` counts slots, and so a row's padding.
  if (!hands_positions && !generates()) return slot;
  return slot - padding_of(row) + (slot > 0 ? jump : 0);
}

std::vector<ModelCall> Scenario::calls() const {
  std::vector<ModelCall> all;
  Index seen = 0;
  Index cropped = 0;
  const auto add = [&](CallPhase phase, Index tokens) {
    all.push_back({all.empty() ? CallPhase::prefill : phase, seen, tokens, cropped});
    seen += tokens;
  };
  for (const ScenarioStep& step : steps) {
    if (step.action == ModelAction::crop) {
      seen -= step.tokens;
      cropped += step.tokens;
    } else if (step.action == ModelAction::generate) {
      add(CallPhase::next_turn, step.tokens);
    } else {
      add(step.tokens == 1 ? CallPhase::decode : CallPhase::chunk, step.tokens);
    }
    for (Index i = 0; i < step.decodes; ++i) add(CallPhase::decode, 1);
  }
  return all;
}

std::optional<std::string> malformation(const Scenario& s) {
  if (s.steps.empty() || s.steps.size() > 64 || s.padding.empty() || !are_small(s.padding, 0) ||
      !are_small(s.lengths, 1) || s.beams < 1 || s.beams > 8 || s.jump < 0 ||
      s.jump > kPositionLimit - 128 * kMostInAScenario)
    return "a scenario has 1 to 64 steps and prompts, 1 to 8 beams, and positions within 2^31";
  if (!do_steps_fit(s)) return "the scenario's steps do not fit its rows and its cache";
  const bool is_one_step = s.steps.size() == 1;
  if ((s.cache == ModelCache::sliding) != (s.window >= 2) || s.window > kMostInAScenario)
    return "a sliding cache, and no other, has a window of 2 to 4,096";
  if (s.cache == ModelCache::none && (s.generates() || !is_one_step))
    return "without a cache, a scenario is one forward call";
  if ((s.beams > 1 || s.cache == ModelCache::preallocated) && !(s.generates() && is_one_step))
    return "beams and a static cache are for one call of generate";
  if (s.hands_positions && s.generates()) return "generate works out its own positions";
  if (s.earlier_length < 0 || s.earlier_length > (s.hands_positions ? kPositionLimit : 0))
    return "an earlier call needs handed positions, within 2^31";
  const bool is_padded = std::ranges::max(s.padding) > 0;
  if ((s.jump != 0 || !s.lengths.empty()) && (!s.hands_positions || is_padded))
    return "a jump and packed sequences need handed positions, and no padding";
  if (!s.lengths.empty() &&
      (s.rows() > 1 || s.jump != 0 || !is_one_step ||
       std::reduce(s.lengths.begin(), s.lengths.end()) != s.steps.front().tokens))
    return "packed sequences must make up the one row of one call";
  return std::nullopt;
}

std::string describe(const Scenario& s) {
  std::vector<std::string> phrases{fmt::format("batch {}", s.padding.size())};
  if (std::ranges::max(s.padding) > 0)
    phrases.push_back(fmt::format("left padding [{}]", fmt::join(s.padding, ", ")));
  if (s.beams > 1) phrases.push_back(fmt::format("{} beams", s.beams));
  if (!s.lengths.empty())
    phrases.push_back(fmt::format("packed from [{}]", fmt::join(s.lengths, ", ")));
  if (s.hands_positions)
    phrases.push_back(s.jump == 0 ? "position_ids"
                                  : fmt::format("position_ids 0, {}, ...", s.jump + 1));
  if (s.cache != ModelCache::none) phrases.push_back(fmt::format("{} cache", name(s.cache)));
  if (s.window != 0) phrases.back() += fmt::format(" of {}", s.window);
  if (s.earlier_length != 0)
    phrases.push_back(fmt::format("after a call of length {}", s.earlier_length));
  std::vector<std::string> steps(s.steps.size());
  std::ranges::transform(s.steps, steps.begin(), step_text);
  return fmt::format("{}: {}", fmt::join(phrases, ", "), fmt::join(steps, "; "));
}

std::string describe(const ModelCall& call) {
  if (call.cropped > 0) return "after the crop";
  return std::string(
      name_list("in the prefill", "in a later chunk", "in decode", "in the next turn")
          .at(static_cast<std::size_t>(call.phase)));
}

}  // namespace ropecheck
