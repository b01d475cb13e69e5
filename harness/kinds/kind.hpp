// A kind of target is one file in this folder, which says how it is admitted, generated, staged and
// shrunk.
#pragma once

#include "harness/cases/admission.hpp"
#include "harness/cases/operands.hpp"
#include "harness/cases/scale.hpp"

namespace ropecheck {

/// What a property, a generator or an experiment may need to do with a target.
enum class Ability {
  any_positions,     ///< Choose the position of each token.
  features,          ///< Send calls with features.
  scripts,           ///< Send calls that build on what earlier ones have stored.
  further_calls,     ///< Make another call, to compare with the first.
  own_memory,        ///< Lay out, and inspect, the memory that the kernel works on.
  invalid_requests,  ///< Send what a kernel should refuse.
};

/// The calls that build on one another, which a property wants of a target that takes them.
enum class Script { none, appends, shifts };

struct ScriptRequest {
  const Declaration& declaration;
  Script script;
  CaseScale scale;
  const rc::Gen<Data>& data;
  const rc::Gen<Storage>& storages;
};

/// As it stands, this is a rotation: each call is handed its positions, and stores nothing.
class TargetKind {
 public:
  virtual ~TargetKind() = default;

  virtual std::string_view noun() const { return "a rotation"; }
  /// Whether a target with this declaration is of this kind.
  virtual bool claims(const Declaration&) const { return true; }
  /// Why it lacks the ability.
  virtual Objection why_not(Ability ability) const;
  /// One reason for all that a run did not exercise, if it has one.
  virtual Objection why_not_exercised() const { return std::nullopt; }

  // How it is admitted. The first two throw InputError.
  virtual void read(const ropecheck_plugin&, Declaration&) const {}
  virtual void validate(const Declaration& declaration) const;
  /// Every kind is asked of every case, and speaks only of its own operations.
  virtual Objection malformation(const Case&) const { return std::nullopt; }
  virtual Objection call_objection(const Declaration& declaration, const Spec& spec,
                                   const Call& call) const;
  virtual Objection case_objection(const Declaration&, const Case&) const { return std::nullopt; }

  // How it is generated.
  /// Makes a case of its own out of one that was drawn for a rotation.
  virtual rc::Gen<Case> adapt(const ScriptRequest& request, const Case& c) const;
  /// Where a row of consecutive positions must begin at the latest, to hold this one.
  virtual Index row_start(Index position) const { return position; }

  // How it is staged.
  /// A call that is sent as another operation than its own gets a new instance.
  virtual Operation operation_for(const Call& call) const { return call.operation; }
  /// The length that the kernel is told, on an instance that already holds `stored` tokens.
  virtual Index sequence_length(const Call& call, Index /*stored*/) const { return call.length(); }
  /// The rows that the kernel may look up in a table that is indexed by position.
  virtual std::vector<Index> table_rows(const Call& call, Index /*stored*/) const {
    return call.positions;
  }
  /// Adds all but the position ids, which have a view of their own.
  virtual void add_operands(const Declaration& declaration, const Call& call,
                            AddedOperands& operands) const;

  // How it is shrunk. Like `malformation`, these are asked of every kind.
  virtual void add_simplifications(const Case&, std::vector<Edit>& /*edits*/) const {}
  /// Makes a case whose calls name no positions reach `distance` less far.
  virtual void shorten(Case&, Index /*distance*/) const {}
};

const TargetKind& files_kind();
const TargetKind& handed_cache_kind();
const TargetKind& cache_kind();
const TargetKind& implied_kind();
const TargetKind& rotation_kind();

/// A target is of the first kind that claims it.
inline auto all_kinds() {
  return std::array{&files_kind(), &handed_cache_kind(), &cache_kind(), &implied_kind(),
                    &rotation_kind()};
}

const TargetKind& kind_of(const Declaration& declaration);
bool offers(const Declaration& declaration, Ability ability);

inline bool has_position_ids(const Declaration& d) {
  return d.position_form == PositionForm::ids && offers(d, Ability::any_positions);
}

inline bool takes_negative_positions(const Declaration& d) {
  return d.min_position < 0 && offers(d, Ability::any_positions);
}

}  // namespace ropecheck
