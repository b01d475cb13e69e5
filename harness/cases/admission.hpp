// Which cases make sense at all, and which of those a given target has promised to take.
#pragma once

#include <optional>
#include <string>

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"

namespace ropecheck {

/// Elements that are judged, in all the calls of a case together.
constexpr Index kElementLimit = Index{1} << 26;

/// Why something is not admitted, or nothing if it is.
using Objection = std::optional<std::string>;

/// The most entries in one of cos and sin, when they are indexed by position.
constexpr Index kTableEntryLimit = Index{1} << 24;

/// The largest batch, and number of tokens or heads.
constexpr Index kExtentLimit = Index{1} << 24;

/// Checks the case against itself and against the limits in docs/formats.md.
Objection malformation(const Case& c);

/// Checks a well-formed spec, call or case against what the target has declared.
Objection objection(const Declaration& declaration, const Spec& spec);
Objection objection(const Declaration& declaration, const Spec& spec, const Call& call);
Objection objection(const Declaration& declaration, const Case& c);

/// Against a schedule, for attention that keeps its own cache.
Objection hidden_keys_objection(const Declaration& declaration, ScheduleKind kind);

/// The invalid requests that the target is told enough to recognise.
std::vector<Invalid> recognisable_requests(const Declaration& declaration);

/// The positions that can be sent: declared, within the spec's context, and in the longest table.
Index lowest_position(const Declaration& declaration, const Spec& spec);
Index highest_position(const Declaration& declaration, const Spec& spec);

/// How many positions lie from the lowest to the highest.
inline Index position_count(const Declaration& declaration, const Spec& spec) {
  return highest_position(declaration, spec) + 1 - lowest_position(declaration, spec);
}

/// Whether moving a stored key is one more rotation. It is not where a gain depends on the
/// position, or the frequencies on the length.
bool can_shift(const Spec& spec);

/// Whether every declared pairing writes a plane where it reads it.
bool keeps_planes_in_place(const Declaration& declaration);

inline bool is_in_place(const Declaration& declaration, const Call& call) {
  return call.storage.in_place || declaration.in_place == InPlace::always;
}

/// Regroups the heads of a case that was made for a target with, or without, a separate k.
Case regrouped_for(const Declaration& declaration, Case c);

}  // namespace ropecheck
