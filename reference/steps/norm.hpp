// RMSNorm or LayerNorm, before or after the rotation. docs/error-model.md derives its bound.
#pragma once

#include <functional>
#include <span>

#include "reference/steps/step.hpp"

namespace ropecheck {

NAMED_ENUM(NormKind, none, rms, rms_token, layer);
NAMED_ENUM(NormOrder, before, after);

/// What multiplies a normed channel.
enum class NormWeight { w, one_plus_w, none };
constexpr auto names(NormWeight) { return name_list("w", "1+w", "none"); }

/// The norm of q, or of k.
struct Norm {
  NormKind kind = NormKind::rms;
  NormWeight weighting = NormWeight::w;
  NormOrder order = NormOrder::before;
  double eps = 0;
  DType weight_dtype = DType::f32;
  /// By channel, which under `rms_token` counts through all heads. A null bias adds nothing.
  std::function<double(Index)> weight;
  std::function<double(Index)> bias;
  /// What a faulty kernel has under the root, in place of the mean square plus eps.
  std::function<long double(std::span<const long double> centred, double eps)> radicand;
};

class NormStep final : public Step {
 public:
  /// An Inf makes the norm's factor 0.
  static constexpr Invariants kBreaks{Invariant::exact_input, Invariant::unrotated_bits,
                                      Invariant::nonfinite};

  explicit NormStep(Norm norm) : norm_(std::move(norm)) {}

  void change(Effect& effect) const override { effect.broken |= kBreaks; }
  void precede(BoundedValues& input, const WorkTypes& types) const override;
  std::optional<DType> reads_rotated_as(const WorkTypes& types) const override;
  void succeed(BoundedValues& rotated, const WorkTypes& types) const override;

 private:
  Norm norm_;
};

/// In place of an RMSNorm whose exact result is taken as the input: its error, relative to each
/// channel. It is looser than NormStep, but lets each plane be measured by itself.
class NormError final : public Step {
 public:
  struct Counts {
    bool input_rounding = false;  ///< The exact result was rounded to the data's type.
  };
  NormError(Norm norm, Shape token, Counts counts)
      : norm_(std::move(norm)), token_(token), counts_(counts) {}

  void change(Effect& effect) const override {
    effect.broken |= {Invariant::unrotated_bits, Invariant::nonfinite};
  }
  void follow(Epilogue& epilogue, const WorkTypes& types) const override;

 private:
  Norm norm_;
  Shape token_;
  Counts counts_;
};

}  // namespace ropecheck
