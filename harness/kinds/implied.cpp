// A rotation that is told no positions, and takes them from the shape of each call.
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

class ImpliedKind final : public TargetKind {
 public:
  bool claims(const Declaration& d) const override {
    return d.position_form == PositionForm::implied;
  }

  Objection why_not(Ability ability) const override {
    return ability == Ability::any_positions ? "it takes its positions from the shape of a call"
                                             : TargetKind::why_not(ability);
  }

  void validate(const Declaration& d) const override {
    TargetKind::validate(d);
    require(d.min_position <= 0 && d.max_position > 0,
            "a kernel that takes no positions starts at position 0");
  }

  Index row_start(Index /*position*/) const override { return 0; }
};

}  // namespace

const TargetKind& implied_kind() {
  static const ImpliedKind kind;
  return kind;
}

}  // namespace ropecheck
