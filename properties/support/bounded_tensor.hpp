// Values that carry their own error radius, so that a property can chain rotations and compare the
// results without naming a tolerance.
#pragma once

#include <span>

#include "harness/session.hpp"
#include "reference/judge.hpp"

namespace ropecheck {

/// Why a head is left out of comparisons.
enum class Exclusion : std::int64_t {
  none,
  range,      ///< The head met a NaN or Inf, may have overflowed, or its gain underflowed.
  unrelated,  ///< A call's length gave it another rotation than the one that is followed.
};

/// What a head has been through in the target. Its gain and its error radius follow from this.
struct RotationHistory {
  std::array<double, kAxisLimit> distances{};  ///< The sums of the |positions| on each axis.
  Index rotations = 0;
  Index steps = 0;        ///< The sum of its steps from xPos's center.
  long double gain = 1;   ///< The product of the gains at the center.
  double least_gain = 1;  ///< The least that any plane has been multiplied by.
  Exclusion exclusion = Exclusion::none;
  Rounding noise;  ///< With the gain divided out.

  bool has_gain_of(const RotationHistory& other) const {
    return gain == other.gain && steps == other.steps;
  }
};

/// Values, and for each head the history that its error radius follows from.
class BoundedTensor {
 public:
  BoundedTensor() = default;
  /// Values that the target has not touched. `dtype` is that of the calls that they are used with.
  BoundedTensor(Tensor values, DType dtype);
  explicit BoundedTensor(const Tensor& values) : BoundedTensor(values, values.dtype()) {}

  const Tensor& values() const { return values_; }
  Shape shape() const { return values_.shape(); }
  DType dtype() const { return dtype_; }
  RotationHistory history(Index vector) const {
    return load_as<RotationHistory>(histories_.data(vector));
  }
  Exclusion exclusion(Index vector) const { return history(vector).exclusion; }
  void set_history(Index vector, const RotationHistory& history) {
    store_as(histories_.data(vector), history);
  }
  /// Whether a relation can hold for every head.
  bool is_related() const;

  /// Keeps the history of each head, and replaces its values.
  BoundedTensor with_values(Tensor values) const { return with(std::move(values), histories_); }
  BoundedTensor take(Dimension dimension, std::span<const Index> indices) const;
  BoundedTensor followed_by(const BoundedTensor& other, Dimension dimension) const;

 private:
  BoundedTensor with(Tensor values, Tensor histories) const;

  Tensor values_;
  DType dtype_ = DType::f32;
  Tensor histories_;  ///< A tensor, so that it is sliced along with the values.
};

/// Gives `y`, the target's rotation of `x`, its radius. Throws Violation if a rotated channel is
/// not finite though it had to be.
BoundedTensor bounded_result(Session& session, const BoundedTensor& x, Tensor y,
                             const JudgedCall& asked);

inline JudgedCall judged_call(const Call& call) { return {call.positions, call.k_heads}; }

/// Rotates with the target. A call whose length selects another rotation than the session follows
/// is judged against its own exact value, and its result is left out of relations.
BoundedTensor rotate(Session& session, const Call& call, const BoundedTensor& x);

/// Rotates with the oracle, and with no gain.
BoundedTensor rotate_exactly(const Oracle& oracle, const BoundedTensor& x,
                             std::span<const Index> positions);

/// Pairs each head with another: the first of q with the last of k, and so on.
BoundedTensor heads_reversed(const BoundedTensor& tensor);

}  // namespace ropecheck
