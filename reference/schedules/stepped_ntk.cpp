// Qwen 1's dynamic NTK: `ntk` with the factor 2^(ceil(log2(length / L0)) + 1) - 1, which is 1 up to
// the original context L0, then 3, 7, 15 and so on.
#include "reference/schedules/formula.hpp"

namespace ropecheck {
namespace {

/// The least L0 * 2^k that holds the call.
Length doubled_to_fit(const Spec& spec, Length length) {
  Length room = spec.schedule.original_max_position_embeddings;
  while (room < std::min(length, 2 * kPositionLimit)) room *= 2;
  return room;
}

double factor_at(const Spec& spec, Length length) {
  const Length doublings =
      doubled_to_fit(spec, length) / spec.schedule.original_max_position_embeddings;
  return static_cast<double>(2 * doublings - 1);
}

constexpr auto kSteppedNtk = [](const auto& number, const Spec& spec, Length length) {
  return with_larger_base(number, spec, number(factor_at(spec, length)));
};

}  // namespace

ScheduleRule schedule_rules::stepped_ntk() {
  return {.summary = "a base that grows each time a call's length doubles (Qwen 1)",
          .parameters = {kOriginalLength},
          .formula = kSteppedNtk,
          .validate =
              [](const Spec& spec) {
                require_room_for_a_larger_base(spec, factor_at(spec, last_position(spec) + 1));
              },
          .settled_length = doubled_to_fit};
}

}  // namespace ropecheck
