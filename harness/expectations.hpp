// What a target should compute for one spec: the oracle and the bounds of each settled length.
#pragma once

#include <map>

#include "harness/cases/declaration.hpp"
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

  Delivery delivery(DType data) const { return declaration_.delivery(data, table_dtype_); }

  const Oracle& oracle(Index length) {
    const auto [entry, is_new] = oracles_.try_emplace(length, spec_, length, authority_);
    if (is_new && declaration_.gain == GainPlace::elsewhere)
      entry->second = entry->second.without_gain();
    return entry->second;
  }
  const Bounds& bounds(Index length, DType dtype) {
    return bounds_.try_emplace({length, dtype}, oracle(length), precision_, dtype, delivery(dtype))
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
  std::map<Index, Oracle> oracles_;
  std::map<std::pair<Index, DType>, Bounds> bounds_;
};

}  // namespace ropecheck
