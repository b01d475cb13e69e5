// The answers of a fused kernel to its failing case and to others, to try rules on.
#pragma once

#include <optional>

#include "engine/diagnosis/fused/transcript.hpp"
#include "engine/diagnosis/lab.hpp"

namespace ropecheck {

struct RuleScope {
  /// A rule for some calls need give only the wrong answers.
  bool all_calls = true;
  /// A rule for the wrong products says nothing of the others.
  bool all_products = true;
};

class FusedEvidence {
 public:
  FusedEvidence(const Trial& trial, const Symptoms& symptoms);

  /// Of the failing case: the first answer that is wrong, or null.
  const Account* first_wrong() const { return first_wrong_ ? &*first_wrong_ : nullptr; }
  /// Those of the kernel's results that were wrong in some call, and those that never were.
  const std::vector<Product>& wrong_products() const { return wrong_products_; }
  std::vector<Product> right_products() const;

  bool is_given_by(const FusedRule& rule, RuleScope scope) const;

 private:
  void record(const Case& c, const Property& property, Index& room);

  const Trial& trial_;
  std::vector<Transcript> wrong_;
  std::vector<Transcript> right_;
  std::optional<Account> first_wrong_;
  std::vector<Product> wrong_products_;
};

}  // namespace ropecheck
