// How a model changes the plain frequencies base^(-2i / rotary_dim). docs/models.md has the
// formulas, and reference/schedules/ has a file for each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/names.hpp"

namespace ropecheck {

/// A family, and after the colon a variant: another project's reading of the same parameters.
enum class ScheduleKind {
  plain,
  linear,
  linear_te,
  ntk,
  ntk_vllm,
  ntk_mixed,
  dynamic,
  dynamic_ratchet,
  dynamic_vllm,
  yarn,
  yarn_ggml,
  yarn_vllm,
  yarn_deepseek,
  llama3,
  longrope,
  longrope_mscale,
  longrope_vllm,
  proportional,
  proportional_vllm,
  xpos,
  xpos_torchscale,
  xpos_lucidrains,
  xpos_flash,
  listed,
};
constexpr auto names(ScheduleKind) {
  return name_list("default", "linear", "linear:te", "ntk", "ntk:vllm", "ntk:mixed", "dynamic",
                   "dynamic:ratchet", "dynamic:vllm", "yarn", "yarn:ggml", "yarn:vllm",
                   "yarn:deepseek", "llama3", "longrope", "longrope:mscale", "longrope:vllm",
                   "proportional", "proportional:vllm", "xpos", "xpos:torchscale",
                   "xpos:lucidrains", "xpos:flash", "explicit");
}

/// The kind that has the family's name and no variant. Its variants follow it in the enum.
constexpr ScheduleKind family_of(ScheduleKind kind) {
  while (name(kind).find(':') != std::string_view::npos) {
    kind = static_cast<ScheduleKind>(static_cast<int>(kind) - 1);
  }
  return kind;
}

/// Parameters have transformers' names where it has one. Those that the kind does not use stay at
/// these defaults, and a default of 0 means "not given".
struct Schedule {
  ScheduleKind kind = ScheduleKind::plain;
  double factor = 1;
  std::int64_t original_max_position_embeddings = 0;
  double mixed_b = 0;
  double beta_fast = 32;
  double beta_slow = 1;
  bool truncate = true;
  double attention_factor = 0;
  double attn_factor = 1;
  double mscale = 0;
  double mscale_all_dim = 0;
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  std::vector<double> short_factor;
  std::vector<double> long_factor;
  double short_mscale = 0;
  double long_mscale = 0;
  std::int64_t moving_planes = 0;
  double scale_base = 512;
  std::int64_t center = 0;
  std::vector<double> frequencies;

  ScheduleKind family() const { return family_of(kind); }
  auto operator<=>(const Schedule&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Calls `visit(name, pointer to member)` for every parameter.
template <class Visitor>
void visit_parameters(Visitor&& visit) {
  visit("factor", &Schedule::factor);
  visit("original_max_position_embeddings", &Schedule::original_max_position_embeddings);
  visit("mixed_b", &Schedule::mixed_b);
  visit("beta_fast", &Schedule::beta_fast);
  visit("beta_slow", &Schedule::beta_slow);
  visit("truncate", &Schedule::truncate);
  visit("attention_factor", &Schedule::attention_factor);
  visit("attn_factor", &Schedule::attn_factor);
  visit("mscale", &Schedule::mscale);
  visit("mscale_all_dim", &Schedule::mscale_all_dim);
  visit("low_freq_factor", &Schedule::low_freq_factor);
  visit("high_freq_factor", &Schedule::high_freq_factor);
  visit("short_factor", &Schedule::short_factor);
  visit("long_factor", &Schedule::long_factor);
  visit("short_mscale", &Schedule::short_mscale);
  visit("long_mscale", &Schedule::long_mscale);
  visit("moving_planes", &Schedule::moving_planes);
  visit("scale_base", &Schedule::scale_base);
  visit("center", &Schedule::center);
  visit("frequencies", &Schedule::frequencies);
}

/// The parameters that a kind is given. A variant may ignore one: that can be its difference.
std::span<const std::string_view> parameters_of(ScheduleKind kind);
bool takes(ScheduleKind kind, std::string_view parameter);

/// Calls `visit(name, value)` for each parameter that the schedule takes and has.
template <class Visitor>
void visit_given(const Schedule& schedule, Visitor&& visit) {
  visit_parameters([&]<class T>(std::string_view key, T Schedule::*member) {
    const bool absent = schedule.*member == T{} && Schedule{}.*member == T{};
    if (takes(schedule.kind, key) && !absent) {
      visit(key, schedule.*member);
    }
  });
}

/// One line that says what the kind computes, or how it differs from its family.
std::string_view summary_of(ScheduleKind kind);

/// Resets the parameters that the kind does not take.
Schedule with_kind(Schedule schedule, ScheduleKind kind);

}  // namespace ropecheck
