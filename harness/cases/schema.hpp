// The JSON fields of the core values. Stored files depend on these names.
#pragma once

#include "harness/cases/declaration.hpp"
#include "harness/cases/finding.hpp"
#include "reference/config/model.hpp"
#include "reference/io/json.hpp"

namespace ropecheck {

JSON_FIELDS(Spec, ALWAYS(head_dim, rotary_dim, base, pairing),
            IF_SET(window, sign, axes, sections, max_position_embeddings, schedule, widths,
                   axis_of));
JSON_FIELDS(Overrides,
            IF_SET(head_dim, rotary_dim, base, pairing, window, sign, axes, schedule,
                   max_position_embeddings, layer_type, sections, widths, axis_of, ignore_key));
JSON_FIELDS(Data, ALWAYS(pattern), IF_SET(seed, values));
JSON_FIELDS(View, IF_SET(order, padding, gap));
JSON_FIELDS(Storage, IF_SET(inputs, outputs, in_place, fused, broadcast, positions, guard, bare_end,
                            spare_rows));

constexpr auto fields(const Call*) {
  using T = Call;
  const std::tuple own{IF_SET(operation), ALWAYS(dtype, batch, tokens, q_heads),
                       IF_SET(k_heads, positions, second_positions, data, storage, keep, count,
                              left_padding, sliding_window)};
  return std::tuple_cat(own, fields(static_cast<const CallFeatures*>(nullptr)));
}

JSON_FIELDS(Case, ALWAYS(spec, calls), IF_SET(shift, chunk, focus, invalid, table_dtype));
JSON_FIELDS(Failure, ALWAYS(kind, claim, detail), IF_SET(ratio));
JSON_FIELDS(Demands, IF_SET(precision, bitwise));
JSON_FIELDS(Reproducer, ALWAYS(property), IF_SET(demands, failure), always("case", &T::failing),
            IF_SET(earlier, in_a_model));

constexpr auto fields(const Declaration*) {
  using T = Declaration;
  const std::tuple own{
      always("pairing", &T::pairings),
      IF_SET(dtypes, precision, schedules),
      if_set("window", &T::windows),
      if_set("sign", &T::signs),
      IF_SET(axes, axis_counts, head_dims, rotary_dims, spec, min_position, max_position, partial,
             validates, gain, tensors, angles),
      if_set("table_dtype", &T::table_dtypes),
      IF_SET(table_layout, positions, position_form, index_bits, layout, strides, alignment,
             in_place, device, execution, empty, max_batch, max_tokens, max_heads, token_multiple,
             cache, truncates, shifts, evicts, given_positions, left_padding, sliding_window,
             built_once, compiles, autograd, sees_spec, versions)};
  return std::tuple_cat(own, fields(static_cast<const DeclaredFeatures*>(nullptr)));
}

}  // namespace ropecheck
