// A scenario: how a whole model is driven, from fresh state. It alone says where each token is.
// Saved cases leave out fields at their defaults, so the defaults here are part of the file format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/fields.hpp"
#include "reference/names.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

NAMED_ENUM(ModelAction, forward, generate, crop);

enum class ModelCache { none, dynamic, preallocated, sliding };
constexpr auto names(ModelCache) { return name_list("none", "dynamic", "static", "sliding"); }

struct ScenarioStep {
  ModelAction action = ModelAction::forward;
  Index tokens = 1;   ///< In each row: those that it adds before decoding, or that a crop drops.
  Index decodes = 0;  ///< The calls of one token that `generate` makes after its prompt.

  bool operator==(const ScenarioStep&) const = default;
};
JSON_FIELDS(ScenarioStep, ALWAYS(action, tokens), IF_SET(decodes));

NAMED_ENUM(CallPhase, prefill, chunk, decode, next_turn);

/// One call of the model's `forward`. A token's slot is its index in its row, padding included.
struct ModelCall {
  CallPhase phase = CallPhase::prefill;
  Index first_slot = 0;
  Index tokens = 0;
  Index cropped = 0;  ///< The tokens that crops have dropped so far.

  Index end_slot() const { return first_slot + tokens; }
};

struct Scenario {
  std::vector<ScenarioStep> steps;
  ModelCache cache = ModelCache::none;
  Index window = 0;               ///< Of a sliding cache.
  std::vector<Index> padding{0};  ///< On the left of each prompt.
  Index beams = 1;                ///< Each prompt becomes so many adjacent rows.
  bool hands_positions = false;   ///< As `position_ids`.
  Index jump = 0;                 ///< Handed positions skip so many after the first token.
  std::vector<Index> lengths;     ///< Of the sequences that its one row is packed from.
  Index earlier_length = 0;       ///< Of an unrelated call that comes first, and is not judged.

  Index rows() const { return std::ssize(padding) * beams; }
  Index padding_of(Index row) const { return padding.at(row / beams); }
  bool generates() const { return steps.front().action == ModelAction::generate; }
  /// Tokens attend to one another only within a sequence: a row, or a part of a packed one.
  Index sequence_of(Index row, Index slot) const;
  /// Of a token that is no padding.
  Index position_of(Index row, Index slot) const;
  std::vector<ModelCall> calls() const;

  bool operator==(const Scenario&) const = default;
};
JSON_FIELDS(Scenario, ALWAYS(steps),
            IF_SET(cache, window, padding, beams, hands_positions, jump, lengths, earlier_length));

/// Where in a whole model a failure was seen.
struct LayerScenario {
  std::string layer;
  bool has_rope = true;
  Scenario scenario;

  bool operator==(const LayerScenario&) const = default;
};
JSON_FIELDS(LayerScenario, ALWAYS(layer, scenario), IF_SET(has_rope));

/// Why no model could be driven so, or nothing.
std::optional<std::string> malformation(const Scenario& scenario);

/// "2 rows, left padding [0, 3], dynamic cache: generate from 5 tokens, with 2 decode steps".
std::string describe(const Scenario& scenario);
/// "in decode".
std::string describe(const ModelCall& call);

}  // namespace ropecheck
