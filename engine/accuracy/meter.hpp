// Measures the results of probes, token by token, in memory that does not grow.
#pragma once

#include <functional>
#include "engine/results/accuracy.hpp"
#include "reference/bounds.hpp"

namespace ropecheck {

/// One call on probes at consecutive positions.
struct Chunk {
  const Bounds& bounds;
  const Tensor& x;  ///< What is rotated: the probes, or their exact norm in f64.
  /// The results of the first probes, and of those that were sent as k. To join them would take a
  /// twentieth of a sweep.
  const Tensor& q;
  const Tensor& k;
  Index start;
  Index key_heads;  ///< How many probes are rotated as keys.
  /// The error/bound of a token, where `bounds` leave out a step of the kernel. Else null.
  std::function<double(Index token)> ratio_of;

  const std::byte* result(Index token, Index probe) const {
    const Index heads = q.shape().heads;
    return probe < heads ? q.data(token * heads + probe)
                         : k.data(token * k.shape().heads + probe - heads);
  }
  Tensor results(std::span<const Index> tokens) const;
};

/// The tokens of a chunk that deserve a case.
struct Remarkable {
  std::optional<Index> worst;  ///< The token with the largest error so far.
  std::optional<Index> over_bound;
};

class Meter {
 public:
  virtual ~Meter() = default;

  /// Chunks come in order, the first from position 0, and each from a multiple of its length.
  virtual Remarkable add(const Chunk& chunk) = 0;
  /// All but the cases.
  virtual Measured finish() = 0;
};

/// A meter computes in double, or for f64 data in long double.
std::unique_ptr<Meter> make_meter(const Spec& spec, DType dtype, Index length, double budget);

}  // namespace ropecheck
