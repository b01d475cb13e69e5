// The features of a call: their fields, and the list of them. Only a feature's own file in this
// folder gives meaning to its fields; all other code asks through feature.hpp.
#pragma once

#include <optional>

#include "harness/features/fused.hpp"
#include "harness/features/positional.hpp"
#include "reference/steps/conversion.hpp"

namespace ropecheck {

/// What a call says of each feature. The defaults are part of the case format.
struct CallFeatures : FusedCall, PositionalCall {
  /// Above 1, the call's tokens are samples, with token_step - 1 tokens of zeros between each two.
  Index token_step = 1;
  /// If not empty, the one row is these sequences, packed end to end. Some may have no tokens.
  std::vector<Index> lengths;
  bool inverse = false;
  std::optional<Conversion> conversion;

  bool operator==(const CallFeatures&) const = default;
};

/// The outputs that get another type. A KV cache is often quantised while q is not.
NAMED_ENUM(Converts, qk, k);

/// What a target declares of each feature.
struct DeclaredFeatures : FusedDeclaration, PositionalDeclaration {
  // GCC 12 warns falsely of an aggregate base that has a list as a default.
  DeclaredFeatures() : outputs{OutputType::data} {}

  bool inverse = false;
  std::vector<OutputType> outputs;
  Converts converts = Converts::qk;

  bool operator==(const DeclaredFeatures&) const = default;
};

JSON_FIELDS(Conversion, ALWAYS(dtype), IF_SET(scale));

constexpr auto fields(const CallFeatures*) {
  using T = CallFeatures;
  const std::tuple own{IF_SET(inverse, token_step, lengths), if_set("output", &T::conversion)};
  return std::tuple_cat(own, fields(static_cast<const FusedCall*>(nullptr)),
                        fields(static_cast<const PositionalCall*>(nullptr)));
}

constexpr auto fields(const DeclaredFeatures*) {
  using T = DeclaredFeatures;
  const std::tuple own{IF_SET(inverse), if_set("output_dtypes", &T::outputs), IF_SET(converts)};
  return std::tuple_cat(own, fields(static_cast<const FusedDeclaration*>(nullptr)),
                        fields(static_cast<const PositionalDeclaration*>(nullptr)));
}

class Feature;
const Feature& sampling_feature();
const Feature& packing_feature();
const Feature& sharding_feature();
const Feature& sequence_padding_feature();
const Feature& grid_feature();
const Feature& coordinates_feature();
const Feature& norm_feature();
const Feature& inverse_feature();
const Feature& uneven_table_feature();
const Feature& conversion_feature();
const Feature& cache_type_feature();
const Feature& scales_feature();
const Feature& paging_feature();
const Feature& slots_feature();
const Feature& padding_feature();
const Feature& side_tensors_feature();
const Feature& attention_feature();

/// In the order in which they are drawn and described, and in which a kernel takes their steps.
inline auto all_features() {
  return std::array{&sampling_feature(),     &packing_feature(),
                    &sharding_feature(),     &sequence_padding_feature(),
                    &grid_feature(),         &coordinates_feature(),
                    &norm_feature(),         &inverse_feature(),
                    &uneven_table_feature(), &conversion_feature(),
                    &cache_type_feature(),   &scales_feature(),
                    &paging_feature(),       &slots_feature(),
                    &padding_feature(),      &side_tensors_feature(),
                    &attention_feature()};
}

}  // namespace ropecheck
