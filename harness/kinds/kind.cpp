#include "harness/kinds/kind.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/gens.hpp"

namespace ropecheck {

Objection TargetKind::why_not(Ability ability) const {
  return ability == Ability::scripts ? "it stores no tokens" : Objection{};
}

void TargetKind::validate(const Declaration& d) const {
  require(!d.truncates && !d.shifts, "truncate and shift need append");
  require(!d.evicts && !d.given_positions && !d.left_padding && d.sliding_window == 0,
          "evict, given_positions, left_padding and sliding_window need append");
}

Objection TargetKind::call_objection(const Declaration&, const Spec&, const Call& call) const {
  if (call.operation == Operation::rotate) return std::nullopt;
  return fmt::format("the target has no {}", name(call.operation));
}

rc::Gen<Case> TargetKind::adapt(const ScriptRequest&, const Case& c) const { return gens::just(c); }

void TargetKind::add_operands(const Declaration& d, const Call& call,
                              AddedOperands& operands) const {
  if (d.position_form != PositionForm::offsets) return;
  std::vector<Index>& offsets = operands.indices[Operand::offsets] =
      offsets_of(call, call.positions);
  if (call.positions.empty())
    std::ranges::fill(offsets, std::clamp<Index>(0, d.min_position, d.max_position));
}

const TargetKind& rotation_kind() {
  static const TargetKind kind;
  return kind;
}

const TargetKind& kind_of(const Declaration& declaration) {
  const auto kinds = all_kinds();
  return **std::ranges::find_if(kinds,
                                [&](const TargetKind* kind) { return kind->claims(declaration); });
}

bool offers(const Declaration& declaration, Ability ability) {
  return !kind_of(declaration).why_not(ability);
}

}  // namespace ropecheck
