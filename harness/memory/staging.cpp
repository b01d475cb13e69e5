#include "harness/memory/staging.hpp"

#include <algorithm>

#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
Staging::Staging(Arena& arena, const Declaration& declaration, const Oracle& oracle,
                 const CallInputs& inputs)
    : declaration_(declaration), oracle_(oracle), inputs_(inputs), call_(inputs.call) {
  const TargetKind& kind = kind_of(declaration);
  AddedOperands added{
      {{Scalar::seq_len, static_cast<double>(kind.sequence_length(call_, inputs.stored))},
       {Scalar::gain, static_cast<double>(oracle.form().gain)},
       {Scalar::q_heads, static_cast<double>(call_.q_heads)},
       {Scalar::k_heads, static_cast<double>(call_.k_heads)}}};
  kind.add_operands(declaration, call_, added);
  for (const Feature* feature : all_features()) feature->add_operands(sent(), added);
  frame_ = {.operation = kind.operation_for(call_), .scalars = std::move(added.scalars)};
  // A second pass is needed only if the arena grew during the first.
  while (frame_.slot_bytes != arena.slot_bytes()) {
    frame_.slot_bytes = arena.slot_bytes();
    buffers_.emplace(arena, call_.storage.guard, !preserves(call_, {Invariant::every_token}),
                     declaration.device != Device::cpu && !call_.storage.bare_end);
    if (call_.carries_data()) {
      stage_inputs();
      stage_outputs();
    }
    if (has_position_ids(declaration) && call_.carries_data()) stage_position_ids();
    stage_added(added);
    if (declaration.angles == AngleForm::frequencies) {
      stage_frequencies();
    } else if (indexes_by_position(declaration.angles) ||
               (declaration.angles == AngleForm::cos_sin && call_.carries_data())) {
      stage_tables();
    }
  }
  frame_.regions = buffers_->regions();
}

Strided Staging::place_tensor(Operand slot, DType dtype, Shape shape, const View& view,
                              std::span<const Dimension> broadcast, Filling filling) {
  const Index size = size_of(dtype);
  const Index granule = std::max<Index>(declaration_.alignment / size, 1);
  const Placement placement{dimensions_of(declaration_.layout), view, broadcast, granule};
  return buffers_->place(slot, laid_out(element_of(dtype), shape, placement), view.gap * size,
                         granule * size, broadcast.empty() ? filling : Filling::padding);
}

Strided Staging::samples_of(const Strided& sent) const {
  if (preserves(call_, {Invariant::every_token})) return sent;
  return sent.slice(Dimension::tokens, 0, call_.tokens, call_.sent_index(1));
}

void Staging::place_vector(Operand operand, const Tensor& values) {
  static constexpr std::array kChannels{Dimension::channels};
  const Strided vector =
      buffers_->place(operand, laid_out(element_of(values.dtype()), values.shape(), {kChannels}), 0,
                      std::max(declaration_.alignment, size_of(values.dtype())), Filling::values);
  std::copy(values.data(), values.data(1), buffers_->pointer(vector.start));
  frame_.tensors[operand] = buffer_of(vector, kChannels);
  staged_inputs_[operand] = vector;
}

void Staging::stage_added(const AddedOperands& added) {
  static constexpr std::array kRowsAndColumns{Dimension::batch, Dimension::tokens};
  for (const auto& [operand, values] : added.indices) stage_indices(operand, values);
  for (const auto& [operand, table] : added.tables)
    stage_indices(operand, {table.rows, table.columns, 1, 1}, {kRowsAndColumns}, table.values);
  for (const auto& [operand, values] : added.vectors) place_vector(operand, values);
}

}  // namespace ropecheck
