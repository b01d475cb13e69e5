// The schedules as a kernel computes them, in f32 or f64. Written apart from reference/, so that
// the two check each other.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "impl/plain/numbers.hpp"

namespace ropecheck::plain {

/// Every schedule and variant, as a plug-in declares them.
extern const char* const kAllSchedules;

struct Scaling {
  std::vector<double> frequencies;
  double gain = 1;
};

/// base^(-index / count).
using Ladder = std::function<double(double base, int index, int count)>;

Scaling scaling_of(const ropecheck_spec& spec, std::int64_t length, Type type,
                   const Ladder& ladder);

/// The queries' gain under xPos.
double xpos_gain(const ropecheck_spec& spec, std::int64_t length, Type type, int plane,
                 std::int64_t position);

/// Which of a token's positions the plane turns by.
int axis_of(const ropecheck_spec& spec, int plane);

inline bool is(const char* name, std::string_view wanted) { return name == wanted; }

}  // namespace ropecheck::plain
