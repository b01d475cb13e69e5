// All that a kernel is handed in a call, one row for each. Staging, the C call and the Python
// package all read these rows.
#pragma once

#include <map>
#include <variant>

#include "harness/cases/case.hpp"
#include "impl/ropecheck.h"

namespace ropecheck {

/// To a kernel that is not of its family, a name means nothing, and may be that of a parameter of
/// its own.
NAMED_ENUM(ParameterFamily, common, fused, positional);

/// How a Python kernel asks for an operand.
struct PythonParameter {
  std::string_view name;
  EnumSet<Operation> operations{Operation::rotate, Operation::append, Operation::truncate,
                                Operation::shift, Operation::evict};
  /// Asking for it declares that the kernel takes its angles in this form.
  std::optional<AngleForm> angles = std::nullopt;
  ParameterFamily family = ParameterFamily::common;
};

constexpr PythonParameter in_rotate(std::string_view name) { return {name, {Operation::rotate}}; }
constexpr PythonParameter with_data(std::string_view name) {
  return {name, {Operation::rotate, Operation::append}};
}
constexpr PythonParameter if_fused(std::string_view name) {
  return {.name = name,
          .operations = {Operation::rotate, Operation::append},
          .family = ParameterFamily::fused};
}
constexpr PythonParameter if_positional(std::string_view name, Operation operation = {}) {
  return {.name = name, .operations = {operation}, .family = ParameterFamily::positional};
}
constexpr PythonParameter of_angles(std::string_view name, AngleForm form) {
  return {.name = name, .angles = form};
}

/// ROW(the field of ropecheck_call, its Python parameters...). Each also names a slot of the arena.
#define ROPECHECK_TENSORS(ROW)                                                             \
  ROW(q, in_rotate("x"), with_data("q"))                                                   \
  ROW(k, with_data("k"))                                                                   \
  ROW(v, with_data("v"))                                                                   \
  ROW(q_out, in_rotate("out"))                                                             \
  ROW(k_out, in_rotate("output_dtype"))                                                    \
  ROW(v_out, )                                                                             \
  ROW(positions, with_data("positions"))                                                   \
  ROW(offsets, in_rotate("offset"))                                                        \
  ROW(cu_seqlens, with_data("cu_seqlens"))                                                 \
  ROW(frequencies, of_angles("frequencies", AngleForm::frequencies))                       \
  ROW(frequencies_low, of_angles("frequencies_low", AngleForm::frequencies))               \
  ROW(angles, of_angles("angle_table", AngleForm::angle_table))                            \
  ROW(cos, of_angles("cos", AngleForm::cos_sin), of_angles("cos_table", AngleForm::table)) \
  ROW(sin, of_angles("sin", AngleForm::cos_sin), of_angles("sin_table", AngleForm::table)) \
  ROW(table, of_angles("table", AngleForm::table))                                         \
  ROW(q_weight, if_fused("q_weight"), if_fused("weight"))                                  \
  ROW(k_weight, if_fused("k_weight"))                                                      \
  ROW(q_bias, if_fused("q_bias"), if_fused("bias"))                                        \
  ROW(k_bias, if_fused("k_bias"))                                                          \
  ROW(k_cache, if_fused("k_cache"))                                                        \
  ROW(v_cache, if_fused("v_cache"))                                                        \
  ROW(slots, if_fused("slots"))                                                            \
  ROW(block_table, if_fused("block_table"))                                                \
  ROW(cache_lens, if_fused("cache_lens"))                                                  \
  ROW(q_scales, if_fused("q_scales"))                                                      \
  ROW(k_scales, if_fused("k_scales"))                                                      \
  ROW(v_scales, if_fused("v_scales"))                                                      \
  ROW(gate, if_fused("gate"))                                                              \
  ROW(gate_out, )                                                                          \
  ROW(qkv, if_fused("qkv"))                                                                \
  ROW(q_gate, if_fused("q_gate"))                                                          \
  ROW(q_nope, if_fused("q_nope"))                                                          \
  ROW(k_nope, if_fused("k_nope"))                                                          \
  ROW(q_nope_out, )                                                                        \
  ROW(k_nope_out, )                                                                        \
  ROW(cu_seqlens_padded, if_positional("cu_seqlens_padded"))                               \
  ROW(grid, if_positional("grid"))                                                         \
  ROW(grid_box, if_positional("grid_box"))                                                 \
  ROW(left_padding, if_positional("left_padding", Operation::append))

/// ROW(the field of ropecheck_call, its value unless a call sets it, its Python parameters...).
#define ROPECHECK_SCALARS(ROW)                                                                     \
  ROW(seq_len, 0, PythonParameter{"seq_len"})                                                      \
  ROW(gain, 1, PythonParameter{"gain"})                                                            \
  ROW(output_scale, 1, in_rotate("output_scale"))                                                  \
  ROW(inverse, 0, in_rotate("inverse"))                                                            \
  ROW(keep, 0, PythonParameter{"keep", {Operation::truncate, Operation::shift, Operation::evict}}) \
  ROW(count, 0, PythonParameter{"count", {Operation::shift, Operation::evict}})                    \
  ROW(q_heads, 0, if_fused("q_heads"))                                                             \
  ROW(k_heads, 0, if_fused("k_heads"))                                                             \
  ROW(eps, 0, if_fused("eps"))                                                                     \
  ROW(q_scale, 1, if_fused("q_scale"))                                                             \
  ROW(k_scale, 1, if_fused("k_scale"), if_fused("kv_scale"))                                       \
  ROW(v_scale, 1, if_fused("v_scale"))                                                             \
  ROW(softmax_scale, 1, if_fused("softmax_scale"))                                                 \
  ROW(rank, 0, if_positional("rank"))                                                              \
  ROW(ranks, 1, if_positional("ranks"))

#define ROPECHECK_OPERAND_ENUMERATOR(field, ...) field,
#define ROPECHECK_OPERAND_NAME(field, ...) std::string_view(#field),
#define ROPECHECK_TENSOR_ROW(field, ...) TensorRow{&ropecheck_call::field, {__VA_ARGS__}},
#define ROPECHECK_SCALAR_ROW(field, unset, ...) \
  ScalarRow{&ropecheck_call::field, unset, {__VA_ARGS__}},

enum class Operand { ROPECHECK_TENSORS(ROPECHECK_OPERAND_ENUMERATOR) };
constexpr auto names(Operand) { return std::array{ROPECHECK_TENSORS(ROPECHECK_OPERAND_NAME)}; }

enum class Scalar { ROPECHECK_SCALARS(ROPECHECK_OPERAND_ENUMERATOR) };
constexpr auto names(Scalar) { return std::array{ROPECHECK_SCALARS(ROPECHECK_OPERAND_NAME)}; }

/// Sizes stay in the host's memory, where a launch needs them, and Python gets them as tuples.
constexpr bool holds_sizes(Operand operand) {
  return operand == Operand::grid || operand == Operand::grid_box;
}

struct TensorRow {
  const ropecheck_tensor* ropecheck_call::*field;
  std::vector<PythonParameter> parameters;
};

struct ScalarRow {
  /// A field of 32 bits is a flag.
  std::variant<double ropecheck_call::*, std::int64_t ropecheck_call::*,
               std::int32_t ropecheck_call::*>
      field;
  double unset;
  std::vector<PythonParameter> parameters;

  bool is_flag() const { return std::holds_alternative<std::int32_t ropecheck_call::*>(field); }
};

inline const TensorRow& row_of(Operand operand) {
  static const std::array rows{ROPECHECK_TENSORS(ROPECHECK_TENSOR_ROW)};
  return rows.at(static_cast<std::size_t>(operand));
}

inline const ScalarRow& row_of(Scalar scalar) {
  static const std::array rows{ROPECHECK_SCALARS(ROPECHECK_SCALAR_ROW)};
  return rows.at(static_cast<std::size_t>(scalar));
}

/// The scalars that a call sets.
using Scalars = std::map<Scalar, double>;

struct IndexTable {
  Index rows = 0;
  Index columns = 0;
  std::vector<Index> values;
};

/// What a feature or a kind of target adds to a call, for staging to lay out.
struct AddedOperands {
  Scalars scalars;
  std::map<Operand, std::vector<Index>> indices;  ///< Each has one dimension.
  std::map<Operand, IndexTable> tables;
  std::map<Operand, Tensor> vectors;  ///< Each is one head.
};

}  // namespace ropecheck
