#include "reference/schedule.hpp"

#include <algorithm>

namespace ropecheck {
namespace {

struct Definition {
  std::string_view summary;
  std::vector<std::string_view> parameters;
};

const Definition& definition_of(ScheduleKind kind) {
  constexpr std::string_view kOriginal = "original_max_position_embeddings";
  const auto yarn = [&](std::vector<std::string_view> gain) {
    gain.insert(gain.begin(), {"factor", kOriginal, "beta_fast", "beta_slow", "truncate"});
    return gain;
  };
  const auto longrope = [&](std::vector<std::string_view> gain) {
    gain.insert(gain.begin(),
                {"factor", kOriginal, "short_factor", "long_factor", "attention_factor"});
    return gain;
  };
  // In the order of ScheduleKind.
  static const std::array<Definition, names(ScheduleKind{}).size()> definitions{{
      {"base^(-2i / rotary_dim)", {}},
      {"every frequency divided by the factor", {"factor"}},
      {"the factor grows with a call longer than factor x the original length",
       {"factor", kOriginal}},
      {"a larger base, which divides the last plane by the factor", {"factor"}},
      {"plane i divided by factor^((i + 1) / planes)", {"factor"}},
      {"plane i divided by factor^(((i + 1) / planes)^mixed_b)", {"factor", "mixed_b"}},
      {"a base that grows with a call longer than max_position_embeddings", {"factor"}},
      {"keeps the longest length seen, until a short call resets it (transformers)", {"factor"}},
      {"every call counts as factor x max_position_embeddings long", {"factor"}},
      {"a ramp over the planes from unscaled to linear, and a gain",
       yarn({"attention_factor", "mscale", "mscale_all_dim"})},
      {"always rounds the ends of the ramp, whatever `truncate` says",
       yarn({"attention_factor", "mscale", "mscale_all_dim"})},
      {"the default gain, times attn_factor", yarn({"attn_factor"})},
      {"the gain is always the ratio of mscale and mscale_all_dim, times attn_factor",
       yarn({"attn_factor", "mscale", "mscale_all_dim"})},
      {"a ramp over the frequencies from unscaled to linear",
       {"factor", kOriginal, "low_freq_factor", "high_freq_factor"}},
      {"a divisor for each plane, from one list for short calls and one for long", longrope({})},
      {"a gain for each list (Phi-3.5 MoE)", longrope({"short_mscale", "long_mscale"})},
      {"max_position_embeddings picks the list for all calls",
       longrope({"short_mscale", "long_mscale"})},
      {"only the first planes move", {"factor", "moving_planes"}},
      {"ignores the factor", {"factor", "moving_planes"}},
      {"q shrinks and k grows with the distance from a center", {"scale_base", "center"}},
      {"the center is half the call's length, rounded up", {"scale_base"}},
      {"the center is half the call's length, rounded down", {"scale_base"}},
      {"the center is half the longest length seen, rounded down", {"scale_base"}},
      {"a list of frequencies, and a gain", {"frequencies", "attention_factor"}},
  }};
  return definitions.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::span<const std::string_view> parameters_of(ScheduleKind kind) {
  return definition_of(kind).parameters;
}

bool takes(ScheduleKind kind, std::string_view parameter) {
  return std::ranges::count(definition_of(kind).parameters, parameter) > 0;
}

std::string_view summary_of(ScheduleKind kind) { return definition_of(kind).summary; }

Schedule with_kind(Schedule schedule, ScheduleKind kind) {
  schedule.kind = kind;
  visit_parameters([&](std::string_view key, auto member) {
    if (!takes(kind, key)) schedule.*member = Schedule{}.*member;
  });
  return schedule;
}

}  // namespace ropecheck
