// The generators of the parts of a case. Each keeps a reference to the declaration, and copies the
// rest of its arguments.
#pragma once

#include "harness/cases/gens.hpp"
#include "properties/generators/generator.hpp"

namespace ropecheck::gens {

/// What a case is drawn for.
struct CaseRequest {
  const Declaration& declaration;
  const Property& property;
  CaseScale scale;  ///< Never `odd`.
  bool may_be_odd = false;
  Index sweep_part = 0;

  const CaseProfile& profile() const { return property.profile; }
  /// What no feature of its calls may break.
  Invariants needs() const {
    Invariants all = property.needs_of(declaration);
    if (!profile().largest_calls) all |= {Invariant::every_token};
    return all;
  }
};

/// Drawing one throws InputError if the declaration allows none.
Gen<Spec> specs(const CaseRequest& request);
/// Specs with only their head_dim and rotary_dim.
Gen<Spec> head_sizes(const CaseRequest& request);
/// Adds the list that says which planes follow which axis, to a spec whose axes have one.
Gen<Spec> with_shared_planes(const Declaration& declaration, const Spec& spec);

/// Adds a schedule, and what that needs of the context, to a spec that has its sizes.
Gen<Spec> with_schedule(const CaseRequest& request, const Spec& spec);

/// Calls with their batch, tokens and heads, and the features of their shape.
Gen<Call> shapes(const CaseRequest& request, const Spec& spec, DType dtype);
/// Adds those features of one part that are declared, and that the property can judge.
Gen<Call> with_features(const CaseRequest& request, FeaturePart part, const Spec& spec,
                        const Call& call);

/// Where the positions of one case may lie.
struct PositionRange {
  Index lowest;
  Index highest;
  bool reached = false;  ///< Some token must be at `highest`, which sets the length of the call.
};

/// The positions of the request's part of the sweep.
PositionRange swept_range(const CaseRequest& request, const Spec& spec);

Gen<PositionRange> position_ranges(const Declaration& declaration, const Spec& spec,
                                   const Call& call);
Gen<std::vector<Index>> positions_for(const Declaration& declaration, const Spec& spec,
                                      const Call& call, PositionRange range, bool consecutive);
/// Shifts that keep all of the call's positions in the range.
Gen<Index> shifts_within(PositionRange range, const Call& call);

/// Only the guard and the table's length vary.
Gen<Storage> dense_storages(const Declaration& declaration);
Gen<Storage> viewed_storages(const Declaration& declaration);
/// Makes a good share of calls in place, dense ones too, where the target leaves that to the
/// caller.
Gen<Storage> perhaps_in_place(const Declaration& declaration, const Storage& storage);

}  // namespace ropecheck::gens
