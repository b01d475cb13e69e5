// The planes of a bounded tensor, one head at a time, laid out so that loops over them vectorise.
#pragma once

#include "properties/support/bounded_tensor.hpp"

namespace ropecheck {

/// One plane, divided by the gain that the spec gives it, so that relations are those of pure
/// rotations: `value` = R(at most `drift`) * truth + (at most `noise`).
template <class Real>
struct BoundedPlane {
  Pair<Real> value;
  Real length;
  Real longest;  ///< The true length is at most this.
  Real noise;
  double drift;
};

/// Calls `action` with a zero of the type that data of this dtype is compared in.
template <class Action>
void in_wider_type(DType dtype, const Action& action) {
  dtype == DType::f64 ? action(0.0L) : action(0.0);
}

template <class Real>
class BoundedPlanes {
 public:
  /// Both must outlive it.
  BoundedPlanes(const Bounds& bounds, const BoundedTensor& tensor);

  /// Moves to a head.
  void read(Index vector);

  int count() const { return count_; }
  /// Plain pointers, which no store in a loop can change.
  struct Head {
    const Real* firsts;
    const Real* seconds;
    const Real* lengths;
    const double* drifts;
    Real absolute_noise;
    Real relative_noise;
    Real stretch;  ///< 1 / (1 - the relative noise).

    [[gnu::always_inline]] BoundedPlane<Real> operator[](int i) const {
      const Real longest = (lengths[i] + absolute_noise) * stretch;
      return {{firsts[i], seconds[i]},
              lengths[i],
              longest,
              relative_noise * longest + absolute_noise,
              drifts[i]};
    }
  };
  Head head() const { return head_; }
  long double gain(int plane) const;

 private:
  void follow(const RotationHistory& history);

  const Bounds& bounds_;
  const BoundedTensor& tensor_;
  int count_;
  /// The heads of a token share theirs, and with it all but the values.
  std::optional<RotationHistory> history_;
  std::vector<Real> columns_;  ///< firsts, seconds, lengths, and the reciprocals of the gains.
  std::vector<double> channels_;
  std::vector<double> drifts_;
  Head head_;
};

}  // namespace ropecheck
