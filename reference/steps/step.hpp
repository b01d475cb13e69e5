// What a kernel does to q or k besides rotating it. Each step gives an exact value with a radius.
#pragma once

#include <memory>
#include <vector>

#include <algorithm>
#include <limits>
#include <optional>
#include "reference/enum_set.hpp"
#include "reference/precision.hpp"
#include "reference/rounding.hpp"
#include "reference/spec.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// What holds of a plain rotation. A step says which of these it breaks, and a property which it
/// needs.
enum class Invariant {
  exact_input,      ///< The rotation alone leads from the call's input to its result.
  direction,        ///< A position turns a plane the way that the spec says.
  dtype,            ///< The output has the input's type, and so can be rotated again.
  unrotated_bits,   ///< The channels that are not rotated keep their bits.
  nonfinite,        ///< A NaN or Inf never becomes a finite number.
  every_token,      ///< Every token that the kernel is sent is seen.
  every_result,     ///< Every token that is seen has its results.
  visible,          ///< The rotated values are among the results.
  whole_positions,  ///< Positions are whole numbers.
  whole_sequences,  ///< A call holds a stretch of each sequence, with no token left out.
};
using Invariants = EnumSet<Invariant>;

/// The types that a kernel works in, from its declared precision.
struct WorkTypes {
  DType data;
  DType arithmetic;
  DType table;
  bool flush;
  NormRounding norm;  ///< Never `usual`.
};

/// The values that a kernel may hold at some step: `exact` times a factor that a whole head shares,
/// give or take `radius`. An infinite radius allows anything, as after a NaN or an overflow.
struct BoundedValues {
  explicit BoundedValues(const Tensor& x)
      : shape(x.shape()),
        exact(shape.elements()),
        radius(shape.elements()),
        common(shape.vectors()),
        length_error(shape.vectors()) {
    load_all(x.dtype(), x.data(), exact);
  }

  void give_up(Index first, Index count) {
    std::fill_n(radius.begin() + first, count, std::numeric_limits<double>::infinity());
  }

  Shape shape;
  std::vector<double> exact;
  std::vector<double> radius;
  std::vector<double> common;  ///< For each head: how far from 1 its factor may be.
  /// For each head: how much its length may change. A wrong angle adds to the radius, and not here.
  std::vector<double> length_error;
};

/// How many positions further on the entries of a table are taken from.
struct TableShift {
  Index by_head = 0;  ///< For each head after the first.
  Index by_half = 0;  ///< For the second channel of each plane.

  Index of(Index head, bool is_second) const { return head * by_head + (is_second ? by_half : 0); }
  bool operator==(const TableShift&) const = default;
};

/// What the steps make of the exact rotation.
struct Effect {
  DType dtype;       ///< Of the output.
  Pairing reads;     ///< Where the kernel finds each plane.
  Pairing writes;    ///< Where it leaves each plane.
  double scale = 1;  ///< Multiplies every channel.
  double sin_sign = 1;
  Invariants broken;
  TableShift table_shift = {};
};

/// What can go wrong between the rotation's last sum and the output.
struct Epilogue {
  Rounding storing;
  long double floor = 0;  ///< An underflow in the output, which no gain or scale magnifies.
  Rounding scaling;
  long double scaling_underflow = 0;  ///< In the table or in x, if the scale is applied to those.
  double product_limit = 0;           ///< The largest value that is held on the way.
  /// A result may overflow where its magnitude and its bound together pass this.
  double overflow_limit = 0;
};

class Step {
 public:
  virtual ~Step() = default;
  /// Adds its exact effect, and the invariants that it breaks.
  virtual void change(Effect& effect) const = 0;
  /// For a step before the rotation, which must break `exact_input`: its own value and radius.
  virtual void precede(BoundedValues& /*input*/, const WorkTypes& /*types*/) const {}
  /// For a step that works on whole rotated heads, and so breaks `exact_input` too: the type that
  /// it reads them in, and then its own value and radius.
  virtual std::optional<DType> reads_rotated_as(const WorkTypes& /*types*/) const { return {}; }
  virtual void succeed(BoundedValues& /*rotated*/, const WorkTypes& /*types*/) const {}
  /// For a last step, which takes each element by itself: its roundings.
  virtual void follow(Epilogue& /*epilogue*/, const WorkTypes& /*types*/) const {}
};

/// In the order in which a kernel takes them.
using Steps = std::vector<std::shared_ptr<const Step>>;

inline Effect effect_of(const Steps& steps, const Spec& spec, DType data) {
  Effect effect{data, spec.pairing, rule_of(spec.pairing).written_as.value_or(spec.pairing)};
  for (const auto& step : steps) step->change(effect);
  return effect;
}

}  // namespace ropecheck
