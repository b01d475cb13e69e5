// Positions, frequencies and tables.
#include "properties/harness/staging.hpp"

namespace ropecheck {
namespace {

constexpr std::array kFlat{Axis::tokens};
constexpr std::array kByToken{Axis::batch, Axis::tokens};
constexpr std::array kRows{Axis::tokens, Axis::channels};
constexpr std::array kRowsByToken{Axis::batch, Axis::tokens, Axis::channels};

Shape flat(Index size) { return {1, size, 1, 1}; }

/// One of a few lengths, as each is another shape to compile.
Index rounded_up_for_compilers(Index rows) {
  if (rows <= 8192) return rows <= 512 ? 512 : 8192;
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(rows)));
}

Index table_width(TableLayout layout, const Spec& spec) {
  return Index{spec.planes()} * (layout == TableLayout::split ? 1 : 2);
}

}  // namespace

void Staging::stage_indices(Role role, Shape shape, const Arrangement& arrangement,
                            std::span<const Index> values) {
  const bool narrow = declaration_.index_bits == 32;
  const Strided tensor =
      buffers_->place(role, arrange(narrow ? Element::i32 : Element::i64, shape, arrangement));
  tensor.for_each_run([&](Index offset, Index token, Index /*channel*/, Index /*count*/) {
    std::byte* element = buffers_->pointer({role, offset});
    narrow ? store_as(element, static_cast<std::int32_t>(values[token]))
           : store_as(element, values[token]);
  });
  frame_.tensors[role] = buffer_of(tensor, arrangement.axes);
}

void Staging::stage_positions() {
  const Index tokens = call_.sent_tokens();
  const bool packed = declaration_.layout == Layout::thd;
  std::vector<Index> values;
  if (packed) {
    for (Index row = 0; row <= call_.batch; ++row) values.push_back(row * tokens);
    stage_indices(Role::cu_seqlens, flat(call_.batch + 1), {kFlat}, values);
    values.clear();
  }
  if (declaration_.cache) return;
  if (declaration_.position_form == PositionForm::offsets) {
    for (Index row = 0; row < call_.batch; ++row) {
      values.push_back(tokens == 0 ? declaration_.max_position
                                   : call_.positions[row * call_.tokens]);
    }
    return stage_indices(Role::offsets, flat(call_.batch), {kFlat}, values);
  }
  // Tokens between samples repeat the position of the sample before them.
  for (Index i = 0; i < call_.batch * tokens; ++i) {
    values.push_back(call_.positions[i / tokens * call_.tokens + i % tokens / call_.token_step]);
  }
  const auto axes = packed ? std::span<const Axis>(kFlat) : kByToken;
  stage_indices(Role::positions, {call_.batch, tokens, 1, 1}, {axes, call_.storage.positions},
                values);
}

void Staging::stage_frequencies() {
  const std::vector<Plane>& planes = oracle_.form().planes;
  for (const auto& [role, part] : {std::pair{Role::frequencies, &Plane::frequency},
                                   std::pair{Role::frequencies_low, &Plane::frequency_low}}) {
    Tensor values(DType::f64, flat(order_.spec.planes()));
    for (int i = 0; i < order_.spec.planes(); ++i)
      values.set(i, 0, planes[i % planes.size()].*part);
    const Strided tensor = buffers_->place(role, arrange(Element::f64, values.shape(), {kFlat}));
    buffers_->write(tensor, values);
    frame_.tensors[role] = buffer_of(tensor, kFlat);
  }
}

std::vector<std::pair<Index, Index>> Staging::named_rows(Index rows) const {
  std::vector<std::pair<Index, Index>> named;
  if (declaration_.cache) {
    // A shift may look up its own distance, which can be the length of the cache.
    const Index end = std::max(frame_.seq_len, call_.count + 1);
    for (Index row = 0; row < std::min(end, rows); ++row) named.emplace_back(row, row);
    return named;
  }
  for (Index i = 0; i < std::ssize(call_.positions); ++i) {
    const Index position = call_.positions[i];
    if (!indexes_by_position(declaration_.angles)) {
      named.emplace_back(
          i / call_.tokens * call_.sent_tokens() + i % call_.tokens * call_.token_step, position);
    } else if (position >= 0 && position < rows) {
      named.emplace_back(position, position);
    }
  }
  return named;
}

Tensor Staging::table_row(Role role, Index position) const {
  const Delivery delivery = declaration_.delivery(call_.dtype);
  const Spec& spec = order_.spec;
  const int planes = spec.planes();
  const bool doubled = declaration_.table_layout == TableLayout::doubled;
  Tensor row(delivery.dtype, {1, 1, 1, table_width(declaration_.table_layout, spec)});
  for (int i = 0; i < planes; ++i) {
    const int plane = i % oracle_.form().spec.planes();
    double value = 0;
    if (role == Role::angles) {
      value = oracle_.delivered_angle(plane, position, delivery.dtype);
    } else {
      const auto turn = oracle_.delivered_turn<double>(plane, position, delivery);
      value = role == Role::sin ? turn.sin : turn.cos;
      if (role == Role::table) row.set(0, planes + i, turn.sin);
    }
    const bool adjacent = doubled && spec.pairing == Pairing::interleaved;
    row.set(0, adjacent ? 2 * i : i, value);
    if (doubled) row.set(0, adjacent ? 2 * i + 1 : planes + i, value);
  }
  return row;
}

void Staging::stage_tables() {
  const bool by_position = indexes_by_position(declaration_.angles);
  Index enough = std::max(frame_.seq_len, call_.count + 1) + call_.storage.spare_rows;
  if (declaration_.compiles) enough = rounded_up_for_compilers(enough);
  const Index width = table_width(declaration_.table_layout, order_.spec);
  const Shape shape = by_position ? Shape{1, order_.table_rows.value_or(enough), 1, width}
                                  : Shape{call_.batch, call_.sent_tokens(), 1, width};
  const auto axes = by_position || declaration_.layout == Layout::thd ? std::span<const Axis>(kRows)
                                                                      : kRowsByToken;
  const Element element = element_of(declaration_.delivery(call_.dtype).dtype);

  std::vector<Role> roles{Role::cos, Role::sin};
  if (declaration_.angles == AngleForm::angle_table) roles = {Role::angles};
  if (declaration_.table_layout == TableLayout::concat) roles = {Role::table};
  for (const Role role : roles) {
    const Strided table =
        buffers_->place(role, arrange(element, shape, {axes}), 0, declaration_.alignment);
    const Index row_bytes = width * size_of(element);
    for (const auto& [row, position] : named_rows(shape.tokens)) {
      std::memcpy(buffers_->pointer(table.start) + row * row_bytes,
                  table_row(role, position).data(), row_bytes);
    }
    frame_.tensors[role] = buffer_of(table, axes);
    if (role != Role::table) continue;
    frame_.tensors[Role::cos] = buffer_of(table.slice(Axis::channels, 0, width / 2), axes);
    frame_.tensors[Role::sin] = buffer_of(table.slice(Axis::channels, width / 2, width / 2), axes);
  }
}

}  // namespace ropecheck
