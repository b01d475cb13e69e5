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
  /// False where a rule sees by itself that it does not give the answer.
  bool is_possible = true;

  SentCall sent() const { return {declaration, spec, call}; }
};

using AccountChange = std::function<void(Account&)>;

struct FusedRule {
  std::string cause;
  AccountChange change;
};
/// Where several fit, the earliest is taken.
using FusedRules = std::vector<FusedRule>;

void add_norm_rules(const Declaration& d, FusedRules& all);
void add_slot_rules(const Declaration& d, FusedRules& all);
void add_scale_rules(const Declaration& d, FusedRules& all);
void add_side_tensor_rules(const Declaration& d, FusedRules& all);
/// For results in which the rotation cannot be measured plane by plane.
void add_hidden_rotation_rules(const Declaration& d, FusedRules& all);

}  // namespace ropecheck
