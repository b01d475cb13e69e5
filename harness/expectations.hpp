// What a target should compute for one spec: the oracle and the bounds of each settled length.
#pragma once

#include <map>

#include "harness/cases/declaration.hpp"
#include "harness/features/coordinates.hpp"
#include "reference/bounds.hpp"

namespace ropecheck {

class Expectations {
 public:
  Expectations(const Declaration& declaration, const Precision& precision, Authority authority,
               std::optional<DType> table_dtype)
      : declaration_(declaration),
        precision_(precision),
        authority_(authority),
        table_dtype_(table_dtype) {}

  const Declaration& declaration() const { return declaration_; }
  const Spec& spec() const { return spec_; }
  void set_spec(const Spec& spec) {
    spec_ = spec;
    oracles_.clear();
    bounds_.clear();
  }

  /// Until the next time, positions stand for the coordinates that they do in this call.
  void follow_spacing_of(const Call& call) { spacing_ = spacing_of(declaration_, spec_, call); }

  Delivery delivery(DType data) const { return declaration_.delivery(data, table_dtype_); }

  const Oracle& oracle(Index length) {
    const auto [entry, is_new] =
        oracles_.try_emplace({length, spacing_}, spec_, length, authority_);
    Oracle& oracle = entry->second;
    if (!is_new) return oracle;
    if (declaration_.gain == GainPlace::elsewhere) oracle = oracle.without_gain();
    return oracle = oracle.spaced(spacing_);
  }
  const Bounds& bounds(Index length, DType dtype) {
    return bounds_
        .try_emplace({length, spacing_, dtype}, oracle(length), precision_, dtype, delivery(dtype))
        .first->second;
  }
  Bounds bounds(Index length, DType dtype, Steps steps) {
    return {oracle(length), precision_, dtype, delivery(dtype), std::move(steps)};
  }

 private:
  const Declaration& declaration_;
  Precision precision_;
  Authority authority_;
  std::optional<DType> table_dtype_;
  Spec spec_;
  Spacing spacing_;
  std::map<std::pair<Index, Spacing>, Oracle> oracles_;
  std::map<std::tuple<Index, Spacing, DType>, Bounds> bounds_;
};

}  // namespace ropecheck
