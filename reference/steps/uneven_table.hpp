// A table whose entries differ by head, or between a plane's two channels. Each entry is that of
// another position, so a kernel that reads the wrong one is wrong by a known turn.
#pragma once

#include "reference/steps/step.hpp"

namespace ropecheck {

class UnevenTableStep final : public Step {
 public:
  static constexpr Invariants kBreaks{Invariant::exact_input};

  explicit UnevenTableStep(TableShift shift) : shift_(shift) {}

  void change(Effect& effect) const override {
    effect.table_shift = shift_;
    effect.broken |= kBreaks;
  }

 private:
  TableShift shift_;
};

}  // namespace ropecheck
