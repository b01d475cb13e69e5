// Where the length of a call matters: the schedules that depend on it, and the ends of a context.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/spec.hpp"

namespace ropecheck {

/// 1 + the largest position of any row or axis, and at least 0.
std::int64_t length_of(std::span<const std::int64_t> positions);

bool depends_on_length(ScheduleKind kind);

/// Whether max_position_embeddings enters the frequencies.
bool depends_on_context(ScheduleKind kind);

/// One length for all that give the same rotation as this one.
std::int64_t settled_length(const Spec& spec, std::int64_t length);

/// The settled length of a call on an instance whose last call had `previous`, or 0 if none.
std::int64_t length_after(const Spec& spec, std::int64_t previous, std::int64_t length);

/// The lengths beyond which the spec's parameters say that something changes.
std::vector<std::int64_t> thresholds(const Spec& spec);

/// The largest |position| at which the rotation is defined. xPos's gains leave f32 beyond it.
std::int64_t position_reach(const Spec& spec);

/// The largest position that a model with this spec is run at.
std::int64_t last_position(const Spec& spec);

}  // namespace ropecheck
