// An account of a fused call: what the kernel is supposed to have done. It starts as what was asked
// for, a rule changes it, and the judge of results says whether it gives the kernel's answer.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "properties/support/results.hpp"

namespace ropecheck {

struct Account {
  Declaration declaration;
  Spec spec;
  Call call;
  Tensor x;
  Tensor v;
  Output output;  ///< In the kernel's order of channels.
  Deviation deviation;
  /// Fields that change the precision it is judged at, as in "norm=eager".
  std::string precision;
  /// False where a rule sees by itself that it does not give the answer.
  bool is_possible = true;

  SentCall sent() const { return {declaration, spec, call}; }
};

struct FusedRule {
  std::string cause;
  std::function<void(Account&)> change;
};
/// Where several fit, the earliest is taken.
using FusedRules = std::vector<FusedRule>;

void add_norm_rules(const Declaration& d, FusedRules& all);
void add_slot_rules(const Declaration& d, FusedRules& all);
void add_scale_rules(const Declaration& d, FusedRules& all);
void add_side_tensor_rules(const Declaration& d, FusedRules& all);
/// For results in which the rotation cannot be measured plane by plane.
void add_hidden_rotation_rules(const Declaration& d, FusedRules& all);

// These only loosen a bound, and so also give some answers of the mistakes above.
FusedRule truncated_conversion_rule();
/// In place of a cause, each has the fields that it sets.
FusedRules looser_precisions(const Declaration& d, const Precision& declared);

}  // namespace ropecheck
