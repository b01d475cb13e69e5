// Where the length of a call matters: the schedules that depend on it, and the ends of a context.
#pragma once

#include <span>
#include <vector>

#include "reference/spec.hpp"

namespace ropecheck {

/// 1 + the largest position of any row or axis, and at least 0.
Length length_of(std::span<const Length> positions);

bool depends_on_length(ScheduleKind kind);

/// Whether an angle is all that a position decides, so that the rotation is defined between whole
/// positions too.
bool turns_continuously(const Spec& spec);

/// Throws InputError unless it does.
void require_continuous(const Spec& spec);

/// One length for all that give the same rotation as this one.
Length settled_length(const Spec& spec, Length length);

/// The settled length of a call on an instance whose last call had `previous`, or 0 if none.
Length length_after(const Spec& spec, Length previous, Length length);

/// The lengths beyond which the spec's parameters say that something changes.
std::vector<Length> thresholds(const Spec& spec);

/// The largest |position| at which the rotation is defined.
Length position_reach(const Spec& spec);

/// `factor` times the length, rounded down.
inline Length times(double factor, Length length) {
  return static_cast<Length>(factor * static_cast<double>(length));
}

/// The largest position that a model with this spec is run at.
Length last_position(const Spec& spec);

}  // namespace ropecheck
