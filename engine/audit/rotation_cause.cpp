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

Diagnosis rotation_cause(const LayerJudge& judge, const Mistake& mistake) {
  const JudgedLayer& layer = judge.layer();
  if (!layer.spec || mistake.part == LayerPart::v)
    return {.measured = fmt::format("{} changes from token to token, and not by the model's RoPE",
                                    name(mistake.part))};
  const std::vector<Token> tokens = judge.tokens_of(mistake.call, mistake.part);
  std::vector<Index> positions(tokens.size());
  std::ranges::transform(tokens, positions.begin(), std::bind_front(&LayerJudge::expected, &judge));
  const auto [x, y] = judge.values_of(mistake.call, mistake.part, tokens);
  const auto finding =
      finding_in(*layer.spec, from_output_order(*layer.spec, x), y, positions, judge.precision(),
                 layer.watched.shows_gain ? GainPlace::applied : GainPlace::elsewhere);
  Diagnosis diagnosis =
      finding ? finding->diagnosis : Diagnosis{.measured = "the call is right for another length"};
  diagnosis.advice = advice_on(diagnosis.cause);
  // The prefill is what a reader assumes.
  if (mistake.call != 0 && !diagnosis.cause.empty()) {
    diagnosis.cause = fmt::format("{}, {}{}", describe(judge.calls()[mistake.call]),
                                  mistake.part == LayerPart::stored_keys ? "in stored keys, " : "",
                                  diagnosis.cause);
  }
  return diagnosis;
}

}  // namespace ropecheck::audit
