// How a kernel says that it computes. docs/error-model.md turns each field into a term of the
// bound.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "reference/dtype.hpp"

namespace ropecheck {

/// The type in which frequencies, angles, cos and sin are computed. `exact` reduces the angle
/// without loss and only then rounds it.
NAMED_ENUM(AngleType, exact, f64, f32);

/// How the frequencies are made.
NAMED_ENUM(Recipe, any, pow, exp, product, given);

/// A type named outright, or by the data's: `wide` is f32, or f64 for f64 data; `data` is the
/// data's type where that is narrower than f32, and else f32.
NAMED_ENUM(WorkType, f64, f32, f16, bf16, wide, data);

DType resolve(WorkType type, DType data);

/// What a fused norm rounds to the data's type, each with more than the one before: nothing, its
/// result, each product too, its statistics too. `usual` follows the arithmetic.
NAMED_ENUM(NormRounding, usual, wide, staged, eager, narrow);

struct Precision {
  AngleType angles = AngleType::f32;
  Recipe recipe = Recipe::any;
  double trig_ulps = 2;
  WorkType table = WorkType::data;
  WorkType arithmetic = WorkType::data;
  bool intrinsics = false;  ///< GPU hardware approximations of pow, sin and cos.
  bool flush = false;       ///< Subnormals may be read and written as zero.

  double trig_error = 0;  ///< Absolute, in cos and sin.
  double pow_ulps = 0;    ///< 0: what the recipe allows.
  bool wrapped = false;   ///< The angle is brought within one turn in the angle's own type.
  bool shifted = false;   ///< cos is the sin of a shifted angle, or the other way round.
  double recurrence = 0;  ///< cos and sin may be advanced by so many products with one step's.

  NormRounding norm = NormRounding::usual;

  bool operator==(const Precision&) const = default;
};

struct NamedPrecision {
  std::string_view name;
  std::string_view summary;
  Precision precision;
};

std::span<const NamedPrecision> named_precisions();

/// Reads a name, then any `,field=value` overrides: "f32,recipe=pow,trig_ulps=1". With no name the
/// overrides apply to `base`. Throws InputError.
Precision parse_precision(std::string_view text, const Precision& base = {});

/// The shortest text that parse_precision reads back as `precision`.
std::string to_string(const Precision& precision);

}  // namespace ropecheck
