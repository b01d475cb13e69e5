// The schedules: a row here for each, and a file in this folder for each family.
#pragma once

#include <cstdint>
#include <vector>

#include "reference/rule_table.hpp"

namespace ropecheck {

struct Spec;
struct BigNumbers;
class BallNumbers;
template <class Numbers>
struct Spectrum;

/// The number of positions that a call reaches, counting from 0.
using Length = std::int64_t;

/// One generic lambda, compiled twice: for the exact spectrum, and for how far a kernel's may
/// stray.
struct Formula {
  template <class Lambda>
  Formula(Lambda lambda) : exact(lambda), bounded(lambda) {}

  Spectrum<BigNumbers> (*exact)(const BigNumbers&, const Spec&, Length);
  Spectrum<BallNumbers> (*bounded)(const BallNumbers&, const Spec&, Length);
};

struct ScheduleRule {
  /// One line that says what it computes, or how a variant differs from its family.
  std::string_view summary;
  /// A variant may ignore one of these: that can be its difference.
  std::vector<std::string_view> parameters;
  Formula formula;
  /// Throws InputError for parameters that the formula cannot take.
  void (*validate)(const Spec&) = [](const Spec&) {};
  /// One length for all that give the same rotation. Null if the length does not matter.
  Length (*settled_length)(const Spec&, Length) = nullptr;
  /// Whether a call of this length goes by the longest that its instance has seen.
  bool (*keeps_longest)(const Spec&, Length) = [](const Spec&, Length) { return false; };
  /// The positions that a model is run on, where that may pass max_position_embeddings.
  Length (*context)(const Spec&) = nullptr;
  /// The largest |position| at which it is defined, where that is short of kPositionLimit.
  Length (*reach)(const Spec&) = nullptr;
  /// max_position_embeddings enters the frequencies.
  bool depends_on_context = false;
  /// Each plane's gain changes with the position, and keys get the reciprocal of the queries'.
  bool decays = false;
  /// A kernel computes the gain even where it comes to 1, and need not get exactly that.
  bool always_computes_gain = false;
  /// A model with it runs on no more than factor x the original context.
  bool extends_by_its_factor = false;
  /// What its own parameters have that no model's do, or nothing.
  std::string_view (*oddity)(const Spec&) = [](const Spec&) { return std::string_view(); };
};

/// A family, and after the colon a variant: another project's reading of the same parameters.
#define ROPECHECK_SCHEDULES(ROW)              \
  ROW(plain, "default")                       \
  ROW(linear, "linear")                       \
  ROW(linear_te, "linear:te")                 \
  ROW(ntk, "ntk")                             \
  ROW(ntk_vllm, "ntk:vllm")                   \
  ROW(ntk_mixed, "ntk:mixed")                 \
  ROW(dynamic, "dynamic")                     \
  ROW(dynamic_ratchet, "dynamic:ratchet")     \
  ROW(dynamic_vllm, "dynamic:vllm")           \
  ROW(yarn, "yarn")                           \
  ROW(yarn_ggml, "yarn:ggml")                 \
  ROW(yarn_vllm, "yarn:vllm")                 \
  ROW(yarn_deepseek, "yarn:deepseek")         \
  ROW(llama3, "llama3")                       \
  ROW(longrope, "longrope")                   \
  ROW(longrope_mscale, "longrope:mscale")     \
  ROW(longrope_vllm, "longrope:vllm")         \
  ROW(proportional, "proportional")           \
  ROW(proportional_vllm, "proportional:vllm") \
  ROW(xpos, "xpos")                           \
  ROW(xpos_torchscale, "xpos:torchscale")     \
  ROW(xpos_lucidrains, "xpos:lucidrains")     \
  ROW(xpos_flash, "xpos:flash")               \
  ROW(listed, "explicit")                     \
  ROW(stepped_ntk, "stepped_ntk")
ROPECHECK_RULE_TABLE(ScheduleKind, ScheduleRule, schedule_rules, ROPECHECK_SCHEDULES)

}  // namespace ropecheck
