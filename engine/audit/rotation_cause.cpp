#include <fmt/core.h>

#include "engine/audit/causes.hpp"
#include "engine/file_route/single_call.hpp"

namespace ropecheck::audit {
namespace {

std::string advice_on(std::string_view cause) {
  const auto has = [&](std::string_view words) {
    return cause.find(words) != std::string_view::npos;
  };
  if (has("frequencies are rounded to"))
    return "load the model with `dtype=`; casting it with `.to()` or `.half()` rounds inv_freq too";
  if (has("angles are rounded to") || has("position rounded to"))
    return "compute the angles in f32, outside autocast, and cast only cos and sin";
  return "";
}

}  // namespace

void RotatedTokens::add(const LayerJudge& judge, std::size_t call, LayerPart part) {
  const std::vector<Token> tokens = judge.tokens_of(call, part);
  const auto [before, after] = judge.values_of(call, part, tokens);
  x = positions.empty() ? before : concatenate(x, before, Dimension::tokens);
  y = positions.empty() ? after : concatenate(y, after, Dimension::tokens);
  for (const Token& token : tokens) positions.push_back(judge.expected(token));
}

std::optional<Diagnosis> rotation_cause(const JudgedLayer& layer, const RotatedTokens& tokens,
                                        const Precision& precision) {
  Spec spec = layer.spec.value();
  spec.pairing = input_pairing(spec.pairing);
  auto finding = finding_in(spec, tokens.x, tokens.y, tokens.positions, precision,
                            layer.watched.shows_gain ? GainPlace::applied : GainPlace::elsewhere);
  if (!finding) return std::nullopt;
  finding->diagnosis.advice = advice_on(finding->diagnosis.cause);
  return finding->diagnosis;
}

Diagnosis rotation_cause(const LayerJudge& judge, const Mistake& mistake) {
  const JudgedLayer& layer = judge.layer();
  if (!layer.spec || mistake.part == LayerPart::v)
    return {.measured = fmt::format("{} changes from token to token, and not by the model's RoPE",
                                    name(mistake.part))};
  RotatedTokens tokens;
  tokens.add(judge, mistake.call, mistake.part);
  Diagnosis diagnosis =
      rotation_cause(layer, tokens, judge.precision())
          .value_or(Diagnosis{.measured = "the call is right for another length"});
  // The prefill is what a reader assumes.
  if (mistake.call != 0 && !diagnosis.cause.empty()) {
    diagnosis.cause = fmt::format("{}, {}{}", describe(judge.calls()[mistake.call]),
                                  mistake.part == LayerPart::stored_keys ? "in stored keys, " : "",
                                  diagnosis.cause);
  }
  return diagnosis;
}

}  // namespace ropecheck::audit
