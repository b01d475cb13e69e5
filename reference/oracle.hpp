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

/// The exact rotation of one spec, in calls of one length.
class Oracle {
 public:
  explicit Oracle(const Spec& spec, Index length = 0, Authority authority = Authority::fast);

  /// Of a form that was changed after lowering.
  explicit Oracle(std::shared_ptr<const NormalForm> form)
      : form_(std::move(form)), has_gain_(form_->gain != 1 || form_->decays()) {}

  /// With a gain of 1 at xPos's center, and so everywhere under other schedules.
  Oracle without_gain() const;

  /// For real coordinates.
  Oracle spaced(const Spacing& spacing) const;

  const NormalForm& form() const { return *form_; }

  /// Without the gain.
  template <class Real>
  Turn<Real> turn(int plane, Index position) const {
    if (exact_) return narrowed<Real>(multiprecision_turn(plane, position));
    return fast_turn<Real>(phase_at(form_->planes[plane], position));
  }

  /// The entry of an angle table in `dtype`. It is not reduced, as real tables are not.
  double delivered_angle(int plane, Index position, DType dtype) const;

  /// The rotation and gain that a kernel is asked for, once its table has been rounded for
  /// delivery.
  template <class Real>
  Turn<Real> delivered_turn(int plane, Index position, Side side, Delivery delivery) const {
    if (delivers_table(delivery.form)) {
      return narrowed<Real>(table_turn(plane, position, side, delivery));
    }
    const Turn<Real> pure = turn<Real>(plane, position);
    if (!has_gain_) return pure;
    const auto gain = static_cast<Real>(form_->gain_at(plane, position, side));
    return {gain * pure.cos, gain * pure.sin};
  }

  bool has_gain() const { return has_gain_; }
  Authority authority() const { return exact_ ? Authority::multiprecision : Authority::fast; }

  enum class Gain { applied, left_out };
  /// R_p x, rounded to f64, with positions as [axes, tokens]. Unrotated channels are
  /// copied.
  Tensor rotate(const Tensor& x, std::span<const Index> positions, Gain gain = Gain::applied,
                Side side = Side::query) const;

 private:
  struct ExactFrequencies;

  template <class Real>
  static Turn<Real> narrowed(Turn<long double> turn) {
    return {static_cast<Real>(turn.cos), static_cast<Real>(turn.sin)};
  }
  Turn<long double> multiprecision_turn(int plane, Index position) const;
  Turn<long double> table_turn(int plane, Index position, Side side, Delivery delivery) const;

  std::shared_ptr<const NormalForm> form_;
  bool has_gain_;
  std::shared_ptr<const ExactFrequencies> exact_;
};

}  // namespace ropecheck
