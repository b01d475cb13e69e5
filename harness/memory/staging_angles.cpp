// Positions, frequencies and tables.
#include <algorithm>

#include "harness/cases/limits.hpp"
#include "harness/kinds/kind.hpp"
#include "harness/memory/staging.hpp"
#include "reference/angle_error.hpp"

namespace ropecheck {
namespace {

constexpr std::array kFlat{Dimension::tokens};
constexpr std::array kByToken{Dimension::batch, Dimension::tokens};
// In the positions of a spec with several axes, those take the place of the heads.
constexpr std::array kFlatByAxis{Dimension::heads, Dimension::tokens};
constexpr std::array kByAxisAndToken{Dimension::heads, Dimension::batch, Dimension::tokens};
constexpr std::array kRows{Dimension::tokens, Dimension::channels};
constexpr std::array kRowsByToken{Dimension::batch, Dimension::tokens, Dimension::channels};

Shape flat(Index size) { return {1, size, 1, 1}; }

/// A reversed sign is the kernel's to apply, so what it is handed turns forward.
double unsigned_for(const Spec& spec, double value) {
  return spec.sign == Sign::reversed ? -value : value;
}

Index table_width(TableLayout layout, const Spec& spec) {
  return Index{spec.planes()} * (layout == TableLayout::split ? 1 : 2);
}

}  // namespace

void Staging::stage_indices(Operand operand, Shape shape, const Placement& placement,
                            std::span<const Index> values) {
  const bool narrow = declaration_.index_bits == 32;
  const Strided tensor = buffers_->place(
      operand, laid_out(narrow ? ElementType::i32 : ElementType::i64, shape, placement));
  tensor.for_each_run([&](Index offset, Index token, Index /*channel*/, Index /*count*/) {
    std::byte* element = buffers_->pointer({operand, offset});
    narrow ? store_as(element, static_cast<std::int32_t>(values[token]))
           : store_as(element, values[token]);
  });
  frame_.tensors[operand] = buffer_of(tensor, placement.dimensions);
}

void Staging::stage_indices(Operand operand, std::span<const Index> values) {
  stage_indices(operand, flat(std::ssize(values)), {kFlat}, values);
}

void Staging::stage_position_ids() {
  const Index tokens = call_.sent_tokens();
  const Index step = call_.sent_index(1);
  const bool packed = declaration_.layout == Layout::thd;
  std::vector<Index> values;
  // Tokens between samples repeat the position of the sample before them.
  const Index count = inputs_.spec.axis_count();
  for (Index i = 0; i < call_.batch * tokens; ++i) {
    const Index sample = i / tokens * call_.tokens + i % tokens / step;
    for (Index axis = 0; axis < count; ++axis)
      values.push_back(call_.positions[axis * call_.batch * call_.tokens + sample]);
  }
  auto axes = packed ? std::span<const Dimension>(kFlat) : kByToken;
  if (count > 1) axes = packed ? std::span<const Dimension>(kFlatByAxis) : kByAxisAndToken;
  const Shape shape{call_.batch, tokens, count, 1};
  const Placement placement{axes, call_.storage.positions};
  if (declaration_.coordinates == Coordinates::whole)
    return stage_indices(Operand::positions, shape, placement, values);
  Tensor coordinates(coordinate_type(declaration_.precision), shape);
  for (Index i = 0; i < shape.elements(); ++i)
    coordinates.set(i, 0, static_cast<double>(values[i]) * call_.spacing);
  stage_floats(Operand::positions, coordinates, placement);
}

void Staging::stage_floats(Operand operand, const Tensor& values, const Placement& placement,
                           Index alignment) {
  const Strided tensor = buffers_->place(
      operand, laid_out(element_of(values.dtype()), values.shape(), placement), 0, alignment);
  buffers_->write(tensor, values);
  frame_.tensors[operand] = buffer_of(tensor, placement.dimensions);
}

void Staging::stage_frequencies() {
  // The oracle's may be for one step of a real coordinate.
  const auto form = lower(oracle_.form().spec, oracle_.form().length);
  const std::vector<Plane>& planes = form->planes;
  for (const auto& [operand, part] : {std::pair{Operand::frequencies, &Plane::frequency},
                                      std::pair{Operand::frequencies_low, &Plane::frequency_low}}) {
    Tensor values(DType::f64, flat(inputs_.spec.planes()));
    for (int i = 0; i < inputs_.spec.planes(); ++i) {
      values.set(i, 0, unsigned_for(inputs_.spec, planes[i % planes.size()].*part));
    }
    stage_floats(operand, values, {kFlat});
  }
}

std::vector<Staging::NamedRow> Staging::named_rows(Index rows) const {
  std::vector<NamedRow> named;
  if (indexes_by_position(declaration_.angles)) {
    for (const Index position : kind_of(declaration_).table_rows(call_, inputs_.stored)) {
      if (position >= 0 && position < rows)
        named.emplace_back(NamedRow{position}).positions.fill(position);
    }
  } else {
    const Index tokens = call_.batch * call_.tokens;
    for (Index i = 0; i < tokens; ++i) {
      named.push_back(
          {i / call_.tokens * call_.sent_tokens() + call_.sent_index(i % call_.tokens)});
      for (int axis = 0; axis < inputs_.spec.axis_count(); ++axis) {
        named.back().positions.at(axis) = call_.positions[axis * tokens + i];
      }
    }
  }
  return named;
}

double Staging::table_entry(Operand operand, int plane, Index position) const {
  const Delivery delivery = inputs_.delivery;
  if (operand == Operand::angles)
    return unsigned_for(inputs_.spec, oracle_.delivered_angle(plane, position, delivery.dtype));
  const auto turn = oracle_.delivered_turn<double>(plane, position, Side::query, delivery);
  return operand == Operand::sin ? unsigned_for(inputs_.spec, turn.sin) : turn.cos;
}

Tensor Staging::table_row(Operand operand, const NamedRow& named, Index head) const {
  const int planes = inputs_.spec.planes();
  const TableShift shift = call_.table_shift;
  const TableLayout layout = declaration_.table_layout;
  Tensor row(inputs_.delivery.dtype, {1, 1, 1, table_width(layout, inputs_.spec)});
  for (int i = 0; i < planes; ++i) {
    const int plane = i % oracle_.form().spec.planes();
    const Index position =
        named.positions.at(oracle_.form().planes[plane].axis) + shift.of(head, false);
    const double value = table_entry(operand, plane, position);
    if (operand == Operand::table)
      row.set(0, planes + i, table_entry(Operand::sin, plane, position));
    const Pair<int> columns = layout >= TableLayout::doubled
                                  ? channels_of(output_pairing(inputs_.spec.pairing), planes, i)
                                  : Pair<int>{i, i};
    row.set(0, columns.second,
            shift.by_half == 0 ? value : table_entry(operand, plane, position + shift.by_half));
    row.set(0, columns.first, value);
  }
  return row;
}

void Staging::stage_tables_by_head() {
  const Shape shape{call_.batch, call_.tokens, call_.q_heads,
                    table_width(declaration_.table_layout, inputs_.spec)};
  for (const Operand operand : {Operand::cos, Operand::sin}) {
    TensorBuilder table(inputs_.delivery.dtype, shape);
    for (const NamedRow& named : named_rows(0)) {
      for (Index head = 0; head < shape.heads; ++head) {
        table.append(table_row(operand, named, head).data(),
                     shape.channels * size_of(inputs_.delivery.dtype));
      }
    }
    stage_floats(operand, table.finish(), {dimensions_of(declaration_.layout)},
                 declaration_.alignment);
  }
}

std::span<const std::byte> Staging::whole_table(Operand operand, Index rows) const {
  // Calls that follow one another mostly have the same table.
  const NormalForm& form = oracle_.form();
  const auto key =
      std::tuple(form.spec, form.planes.back().frequency, form.gain, inputs_.delivery.dtype,
                 declaration_.table_layout, call_.table_shift.by_half);
  thread_local std::map<Operand, std::pair<std::decay_t<decltype(key)>, std::vector<std::byte>>>
      kept;
  auto& [known, table] = kept[operand];
  if (std::exchange(known, key) != key) table.clear();
  const Index row_bytes =
      table_width(declaration_.table_layout, inputs_.spec) * size_of(inputs_.delivery.dtype);
  for (NamedRow next{std::ssize(table) / row_bytes}; next.row < rows; ++next.row) {
    next.positions.fill(next.row);
    const Tensor row = table_row(operand, next);
    table.insert(table.end(), row.data(), row.data(1));
  }
  return std::span(table).first(rows * row_bytes);
}

void Staging::stage_tables() {
  if (declaration_.table_heads) return stage_tables_by_head();
  const bool by_position = indexes_by_position(declaration_.angles);
  Index enough =
      std::max(kind_of(declaration_).sequence_length(call_, inputs_.stored), call_.count + 1) +
      call_.storage.spare_rows;
  // Kernels check that a table is as long as the call, whatever its positions.
  enough =
      std::max(enough, std::min(call_.sent_tokens(), kTableEntryLimit / inputs_.spec.planes()));
  const bool is_whole = by_position && inputs_.filled == TableRows::all;
  if (is_whole) enough += kRowsPastTheNamed;
  enough = allowed_table_rows(declaration_, inputs_.spec, enough);
  const Index width = table_width(declaration_.table_layout, inputs_.spec);
  const Shape shape = by_position ? Shape{1, inputs_.table_rows.value_or(enough), 1, width}
                                  : Shape{call_.batch, call_.sent_tokens(), 1, width};
  const auto axes = by_position || declaration_.layout == Layout::thd
                        ? std::span<const Dimension>(kRows)
                        : kRowsByToken;
  const ElementType element = element_of(inputs_.delivery.dtype);

  std::vector<Operand> operands{Operand::cos, Operand::sin};
  if (declaration_.angles == AngleForm::angle_table) operands = {Operand::angles};
  if (declaration_.table_layout == TableLayout::concat) operands = {Operand::table};
  for (const Operand operand : operands) {
    const Strided table =
        buffers_->place(operand, laid_out(element, shape, {axes}), 0, declaration_.alignment);
    const Index row_bytes = width * size_of(element);
    if (is_whole)
      std::ranges::copy(whole_table(operand, shape.tokens), buffers_->pointer(table.start));
    for (const NamedRow& named : named_rows(shape.tokens)) {
      std::memcpy(buffers_->pointer(table.start) + named.row * row_bytes,
                  table_row(operand, named).data(), row_bytes);
    }
    frame_.tensors[operand] = buffer_of(table, axes);
    if (operand != Operand::table) continue;
    frame_.tensors[Operand::cos] = buffer_of(table.slice(Dimension::channels, 0, width / 2), axes);
    frame_.tensors[Operand::sin] =
        buffer_of(table.slice(Dimension::channels, width / 2, width / 2), axes);
  }
}

}  // namespace ropecheck
