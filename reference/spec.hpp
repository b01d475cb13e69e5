#pragma once

#include <cstdint>

#include "reference/names.hpp"

namespace ropecheck {

/// `interleaved` pairs channels (2i, 2i + 1); `half` pairs (i, i + rotary_dim / 2).
enum class Pairing { half, interleaved };
constexpr auto names(Pairing) { return name_list("half", "interleaved"); }

/// Positions lie in [-kPositionLimit, kPositionLimit].
constexpr std::int64_t kPositionLimit = std::int64_t{1} << 31;
constexpr int kHeadDimLimit = 16384;
/// Keeps every frequency in the normal range of f32, which the bounds assume.
constexpr double kBaseLimit = 1e18;

/// Which rotation a kernel is asked for: plane i turns by position * base^(-2i / rotary_dim).
struct Spec {
  int head_dim = 2;
  int rotary_dim = 2;
  double base = 10000;
  Pairing pairing = Pairing::half;

  int planes() const { return rotary_dim / 2; }
  auto operator<=>(const Spec&) const = default;  // NOLINT(modernize-use-nullptr): its own "< 0".
};

/// Throws InputError unless the spec describes a rotation within the limits above.
void validate(const Spec& spec);

}  // namespace ropecheck
