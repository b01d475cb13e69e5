// Compares one call's output with the exact rotation, element by element.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "reference/bounds.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

struct JudgedElement {
  Index vector = 0;
  Index channel = 0;
  Index position = 0;
  double actual = 0;
  double exact = 0;
  double bound = 0;
};

struct Judgement {
  /// The largest error / bound; infinite for a result that should be finite and is not, or the
  /// other way round. Above 1 is a violation.
  double worst_ratio = 0;
  JudgedElement worst;
  /// Elements with no value to compare: they met a NaN or Inf, or may have overflowed.
  Index unverified = 0;

  bool passed() const { return worst_ratio <= 1; }
};

struct JudgedCall {
  std::span<const Index> positions;  ///< [axes, tokens].

  Index key_heads = 0;  ///< The last heads of each token are keys.
};

/// Judges the rotated channels of `y`, which has its planes where `x` has them, and the others too
/// if a step changes them. docs/error-model.md gives the rules for -0, NaN, Inf and overflow.
Judgement judge(const Bounds& bounds, const Tensor& x, const Tensor& y, const JudgedCall& asked);

/// With the position of its worst element.
Judgement located(Judgement judgement, const NormalForm& form, Shape shape,
                  const JudgedCall& asked);

/// "position 7", or "coordinate 0.25", of an element whose position is known.
std::string position_text(const NormalForm& form, const JudgedElement& element);

/// Why a kernel that turns nothing would get this input right, or nothing if it would not.
std::string_view why_no_turn_shows(const NormalForm& form, const Tensor& x,
                                   std::span<const Index> positions);

/// The first finite unrotated element whose value changed. The sign of a zero does not count.
std::optional<JudgedElement> find_changed_unrotated(const Spec& spec, const Tensor& x,
                                                    const Tensor& y);

}  // namespace ropecheck
