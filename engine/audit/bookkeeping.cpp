// Each rule says where a wrong count would put every token. It is the cause if the layer's results
// are right for those positions.
#include <fmt/core.h>

#include "engine/audit/causes.hpp"

namespace ropecheck::audit {
namespace {

struct CountingRule {
  std::string_view reason;
  std::string_view advice;
  std::function<Index(const ModelCall&, const Token&)> position;
};

using CountingRules = std::vector<CountingRule>;

CountingRules rules_for_new_tokens(const LayerJudge& judge, const Mistake& mistake) {
  const Scenario& s = judge.scenario();
  const Index last_seen = std::max<Index>(judge.calls()[mistake.call].first_slot - 1, 0);
  const auto as_row = [&judge](Index row, const Token& t) { return judge.expected({row, t.slot}); };
  return {
      {"its padding is counted",
       "count positions from the attention mask, not from the cache's length",
       [&](const ModelCall&, const Token& t) { return judge.expected(t) + s.padding_of(t.row); }},
      {"its padding was counted in the prefill, and is not now",
       "count positions from the attention mask in every call",
       [&](const ModelCall&, const Token& t) { return judge.expected(t) - s.padding_of(t.row); }},
      {"the tokens that were cropped are still counted", "take the next position from the cache",
       [&](const ModelCall& c, const Token& t) { return judge.expected(t) + c.cropped; }},
      {"position_ids are ignored, and the slots are counted", "hand position_ids to the rotation",
       [&](const ModelCall&, const Token& t) {
         return s.hands_positions ? t.slot + judge.shift_of(t) : -1;
       }},
      {"positions start again from 0", "add the number of tokens that the cache has seen",
       [&](const ModelCall& c, const Token& t) {
         return t.slot - c.first_slot + judge.shift_of(t);
       }},
      {"every row gets the positions of row 0", "keep the batch axis of position_ids, cos and sin",
       [=](const ModelCall&, const Token& t) { return as_row(0, t); }},
      {"the beams get the positions of other prompts",
       "expand them with repeat_interleave, not repeat",
       [=, &s](const ModelCall&, const Token& t) {
         return as_row(t.row % std::ssize(s.padding) * s.beams, t);
       }},
      {"positions count the tokens that the window holds, not all that it has seen",
       "use the cache's get_seq_length, not the shape of its keys",
       [&](const ModelCall& c, const Token& t) {
         return s.window == 0 ? -1
                              : judge.expected(t) - std::max<Index>(c.first_slot - s.window + 1, 0);
       }},
      {"positions begin at the static cache's capacity",
       "use the cache's get_seq_length, not the shape of its keys",
       [&](const ModelCall& c, const Token& t) {
         const bool is_static = s.cache == ModelCache::preallocated;
         return is_static ? judge.expected(t) - c.first_slot + judge.capacity() : -1;
       }},
      {"the position does not advance", "",
       [&judge, last_seen](const ModelCall&, const Token& t) {
         return judge.expected({t.row, last_seen});
       }},
  };
}

CountingRules rules_for_stored_keys(const LayerJudge& judge) {
  return {
      {"keys are stored before they are rotated, and are not rotated when they are read",
       "rotate k before the cache's update", [](const ModelCall&, const Token&) { return 0; }},
      {"stored keys are rotated again", "rotate only the new keys",
       [&](const ModelCall&, const Token& t) { return 2 * judge.expected(t); }},
      {"stored keys are rotated again, by the new token's position", "rotate only the new keys",
       [&](const ModelCall& c, const Token& t) {
         return judge.expected(t) + judge.expected({t.row, c.first_slot});
       }},
      {"stored keys are rotated by their place in the cache", "",
       [](const ModelCall&, const Token& t) { return t.entry; }},
  };
}

/// Later calls of the same phase tell a stall from an offset. A stored key's error may pile up.
bool holds(const LayerJudge& judge, const Mistake& mistake, const CountingRule& rule) {
  const std::vector<ModelCall>& calls = judge.calls();
  const std::size_t end = mistake.part == LayerPart::stored_keys ? mistake.call + 1 : calls.size();
  for (std::size_t call = mistake.call;
       call < end && calls[call].phase == calls[mistake.call].phase; ++call) {
    if (!judge.fits(call, mistake.part, judge.tokens_of(call, mistake.part),
                    std::bind_front(rule.position, calls[call])))
      return false;
  }
  return true;
}

bool is_right(const LayerJudge& judge, std::size_t call, LayerPart part) {
  return judge.fits(call, part, judge.tokens_of(call, part),
                    std::bind_front(&LayerJudge::expected, &judge));
}

/// "in decode, row 1 is 7 positions ahead".
std::string offset_text(const LayerJudge& judge, const Mistake& mistake, Index offset) {
  std::string subject = fmt::format("row {}", mistake.token.row);
  if (mistake.part == LayerPart::stored_keys) {
    subject = "a stored key of " + subject;
  } else if (mistake.part == LayerPart::k || is_right(judge, mistake.call, LayerPart::k)) {
    subject = fmt::format("{} alone of {}", name(mistake.part), subject);
  }
  return fmt::format("{}, {} is {} position{} {}", describe(judge.calls()[mistake.call]), subject,
                     std::abs(offset), std::abs(offset) == 1 ? "" : "s",
                     offset > 0 ? "ahead" : "behind");
}

Diagnosis named(const std::string& cause, std::string_view advice = "") {
  return {.cause = cause, .key = cause, .advice = std::string(advice)};
}

/// A tensor that is rotated, and should not be, or as another type of layer is.
std::optional<Diagnosis> misplaced_rotation(const LayerJudge& judge, const Mistake& mistake,
                                            const std::vector<Layer>& types) {
  const std::vector<Token> tokens = judge.tokens_of(mistake.call, mistake.part);
  for (const Layer& other : types) {
    if (!judge.fits(mistake.call, mistake.part, tokens,
                    std::bind_front(&LayerJudge::expected, &judge), other.spec))
      continue;
    if (mistake.part == LayerPart::v) return named("V is rotated, as q and k are");
    if (!judge.layer().spec) return named("the layer is rotated, and the config gives it no RoPE");
    return named(fmt::format("this {} layer is rotated as the {} layers are", judge.layer().type,
                             other.type),
                 "hand each layer the cos and sin of its own type");
  }
  return std::nullopt;
}

std::optional<Diagnosis> missing_rotation(const LayerJudge& judge, const Mistake& mistake) {
  const auto is_unrotated = [&](LayerPart part) {
    return judge.fits(0, part, judge.tokens_of(0, part), [](const Token&) { return 0; });
  };
  if (mistake.call != 0 || !is_unrotated(mistake.part)) return std::nullopt;
  const bool both = is_unrotated(LayerPart::q) && is_unrotated(LayerPart::k);
  return named(both ? "q and k are not rotated"
                    : fmt::format("{} is not rotated", name(mistake.part)));
}

}  // namespace

std::optional<Diagnosis> bookkeeping_cause(const LayerJudge& judge, const Mistake& mistake,
                                           const std::vector<Layer>& types) {
  if (judge.layer().q_order != judge.layer().k_order)
    return named("the channels of q and of k are reordered differently",
                 "reorder both, or neither");
  if (auto found = misplaced_rotation(judge, mistake, types)) return found;
  if (!judge.layer().spec || mistake.part == LayerPart::v) return std::nullopt;
  if (auto found = missing_rotation(judge, mistake)) return found;
  const Length earlier = judge.scenario().earlier_length;
  if (earlier > 1 && judge.fits_length(mistake.call, mistake.part, earlier))
    return named("the frequencies of an earlier, longer call are kept",
                 "restore them when a short call comes");
  const Index expected = judge.expected(mistake.token);
  const Index offset =
      judge.measure(mistake.call, mistake.part, mistake.token).value_or(expected) - expected;
  if (offset == 0) return std::nullopt;
  CountingRules rules = mistake.part == LayerPart::stored_keys
                            ? rules_for_stored_keys(judge)
                            : rules_for_new_tokens(judge, mistake);
  rules.push_back(
      {"", "", [&](const ModelCall&, const Token& t) { return judge.expected(t) + offset; }});
  const std::string text = offset_text(judge, mistake, offset);
  for (const CountingRule& rule : rules) {
    if (!holds(judge, mistake, rule)) continue;
    if (rule.reason.empty())
      return Diagnosis{.cause = text + ", as is every token of the call",
                       .key = fmt::format("an offset in {}", name(mistake.part))};
    return Diagnosis{.cause = fmt::format("{}: {}", text, rule.reason),
                     .key = std::string(rule.reason),
                     .advice = std::string(rule.advice)};
  }
  return std::nullopt;
}

}  // namespace ropecheck::audit
