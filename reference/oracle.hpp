#pragma once

#include <memory>
#include <span>

#include "reference/delivery.hpp"
#include "reference/fast_turn.hpp"
#include "reference/normal_form.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// Where cos and sin come from. Cases are searched with `fast`, and findings are confirmed with
/// `multiprecision`, which is a thousand times slower.
enum class Authority { fast, multiprecision };

/// The exact rotation of one spec.
class Oracle {
 public:
  explicit Oracle(const Spec& spec, Authority authority = Authority::fast);

  const NormalForm& form() const { return *form_; }

  template <class Real>
  Turn<Real> turn(int plane, Index position) const {
    if (exact_) return narrowed<Real>(multiprecision_turn(plane, position));
    return fast_turn<Real>(phase_at(form_->planes[plane], position));
  }

  /// The entry of an angle table in `dtype`. It is not reduced, as real tables are not.
  double delivered_angle(int plane, Index position, DType dtype) const;

  /// The rotation that a kernel is asked for once its table has been rounded for delivery.
  template <class Real>
  Turn<Real> delivered_turn(int plane, Index position, Delivery delivery) const {
    if (delivery.form == AngleForm::spec || delivery.form == AngleForm::frequencies) {
      return turn<Real>(plane, position);
    }
    return narrowed<Real>(table_turn(plane, position, delivery));
  }

  /// R_p x, rounded to f64, with one position per token. Unrotated channels are copied.
  Tensor rotate(const Tensor& x, std::span<const Index> positions) const;

 private:
  struct ExactFrequencies;

  template <class Real>
  static Turn<Real> narrowed(Turn<long double> turn) {
    return {static_cast<Real>(turn.cos), static_cast<Real>(turn.sin)};
  }
  Turn<long double> multiprecision_turn(int plane, Index position) const;
  Turn<long double> table_turn(int plane, Index position, Delivery delivery) const;

  std::shared_ptr<const NormalForm> form_;
  std::shared_ptr<const ExactFrequencies> exact_;
};

}  // namespace ropecheck
