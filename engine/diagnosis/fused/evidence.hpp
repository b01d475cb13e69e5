// The answers of a fused kernel to its failing case and to others, to try rules on.
#pragma once

#include <optional>
#include <set>

#include "engine/diagnosis/fused/transcript.hpp"
#include "engine/diagnosis/lab.hpp"

namespace ropecheck {

class FusedEvidence {
 public:
  FusedEvidence(const Trial& trial, const Symptoms& symptoms);

  /// Of the failing case: the first answer that is wrong, or null.
  const Account* first_wrong() const { return first_wrong_ ? &*first_wrong_ : nullptr; }
  /// The rule gives the failing case's answers, and all that were wrong. `everywhere` adds the
  /// rest.
  bool is_given_by(const FusedRule& rule, bool everywhere) const;
  /// Of every wrong answer: what its first violation claims.
  const std::set<std::string>& broken_claims() const { return claims_; }

 private:
  void record(const Case& c, const Property& property, Index& room);

  const Trial& trial_;
  std::vector<Transcript> wrong_;
  std::vector<Transcript> right_;
  std::optional<Account> first_wrong_;
  std::set<std::string> claims_;
};

}  // namespace ropecheck
