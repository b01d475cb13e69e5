#pragma once

#include <span>
#include <string_view>

#include "harness/cases/admission.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"
#include "harness/session.hpp"

namespace ropecheck {

/// What a property wants of its cases. Everything else is varied for all properties alike.
struct CaseProfile {
  int views = 0;  ///< The percentage of calls with views. Above 0, some are also in place.

  bool two_positions = false;
  bool consecutive = false;    ///< Each row is a stretch of a sequence.
  bool unrotated = false;      ///< Partial rotation, with special values among the data.
  bool several_calls = false;  ///< Related calls on one instance.
  Script script = Script::none;
  bool gaussian_sample = false;  ///< Thousands of Gaussian 16-bit planes.
  bool invalid = false;
  bool largest_calls = false;  ///< Also calls too large to judge whole.
};

/// Enough to feed a result back in, and to compare it with the input.
constexpr Invariants kNeedsOfARelation{Invariant::exact_input, Invariant::direction,
                                       Invariant::dtype, Invariant::unrotated_bits,
                                       Invariant::every_result};

/// A property as it holds of a fused kernel, for the calls that break what it needs.
struct Restatement {
  void (*check)(Session&, const Case&) = nullptr;
  Invariants needs = {};
  /// Null for every fused kernel.
  bool (*applies)(const Declaration&) = nullptr;
};

struct Property {
  std::string_view name;
  std::string_view statement;
  /// A run in which an essential property applies and judges nothing is not a pass.
  bool essential = false;
  /// Whether it says nothing at positions that the bound cannot tell apart.
  bool needs_angles = true;
  /// What its statement rests on. It is given no feature that breaks one of these.
  Invariants needs = kNeedsOfARelation;
  /// What it does with a target. It is skipped for a kind of target that lacks this.
  std::optional<Ability> uses = Ability::further_calls;
  /// Cases at the standard level.
  Index cases = 0;
  CaseProfile profile;
  /// Its own reason not to apply to a target. Null if it has none.
  Objection (*inapplicable)(const Declaration&) = nullptr;
  /// Returns if the property holds on the case, and throws Violation if not.
  void (*check)(Session&, const Case&) = nullptr;

  Restatement restated;

  /// What the calls to this target must keep.
  Invariants needs_of(const Declaration& declaration) const;
  /// Calls the check that suits the case.
  void run(Session& session, const Case& c) const;

  /// Why it cannot apply to this target.
  Objection why_not(const Declaration& declaration) const;
  /// Why it cannot judge this case, which is well formed.
  Objection why_not(const Declaration& declaration, const Case& c) const;
};

/// The essential ones first.
std::span<const Property* const> all_properties();

/// Throws InputError.
const Property& find_property(std::string_view name);

}  // namespace ropecheck
