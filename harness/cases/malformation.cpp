#include <fmt/core.h>

#include <algorithm>

#include "harness/cases/admission.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

constexpr Index kCallLimit = 1024;
constexpr Index kPaddingLimit = 4096;

/// Elements of one buffer, with its padding and the tokens between samples.
constexpr double kBufferLimit = 0x1p33;

bool within(Index value, Index lowest, Index highest) {
  return lowest <= value && value <= highest;
}

/// In floating point, which cannot overflow. Each stride is at most the product of the inner
/// extents, each with its padding added.
double buffer_elements(const Spec& spec, const Call& call, const View& view) {
  double elements = static_cast<double>(call.sent_index(1)) * (1.0 + 1.0 * view.padding.back());
  double padding = 0;
  for (const Dimension dimension : all_values<Dimension>()) {
    const auto size = static_cast<double>(extent(call.shape(spec), dimension));
    padding += static_cast<double>(view.padding.at(static_cast<std::size_t>(dimension)));
    elements *= size;
  }
  return elements + elements / spec.head_dim * padding;
}

Objection view_malformation(const Spec& spec, const Call& call, const View& view) {
  if (!view.order.empty() && !std::ranges::is_permutation(view.order, all_values<Dimension>())) {
    return "a view's order must name each of the four axes once";
  }
  const auto small = [](Index value) { return within(value, 0, kPaddingLimit); };
  if (!std::ranges::all_of(view.padding, small) || !small(view.gap)) {
    return fmt::format("padding and gap must be from 0 to {}", kPaddingLimit);
  }
  if (buffer_elements(spec, call, view) > kBufferLimit) return "a buffer passes 2^33 elements";
  return std::nullopt;
}

Objection storage_malformation(const Spec& spec, const Call& call) {
  const Storage& storage = call.storage;
  if (!within(storage.spare_rows, 0, kPaddingLimit)) {
    return fmt::format("spare_rows must be from 0 to {}", kPaddingLimit);
  }
  for (const auto* views : {&storage.inputs, &storage.outputs}) {
    for (const View& view : *views) {
      if (auto found = view_malformation(spec, call, view)) return found;
    }
  }
  return view_malformation(spec, call, storage.positions);
}

Objection contents_malformation(const Spec& spec, const Call& call) {
  const bool has_positions =
      call.operation == Operation::rotate || (call.carries_data() && !call.positions.empty());
  const Index positions = has_positions ? spec.axis_count() * call.batch * call.tokens : 0;
  if (!has_positions && !call.positions.empty()) return "a removal from a cache takes no positions";
  if (std::ssize(call.positions) != positions) {
    return fmt::format("there are {} positions, not {}", call.positions.size(), positions);
  }
  if (!call.second_positions.empty() && std::ssize(call.second_positions) != positions) {
    return "second_positions and positions differ in length";
  }
  const Index values = call.data.pattern == Pattern::given ? call.shape(spec).elements() : 0;
  if (std::ssize(call.data.values) != values) {
    return fmt::format("there are {} values, not {}", call.data.values.size(), values);
  }
  return std::nullopt;
}

Objection call_malformation(const Spec& spec, const Call& call) {
  for (const Index size : {call.batch, call.tokens, call.k_heads, call.q_heads - 1, call.keep,
                           call.count, call.sliding_window}) {
    if (!within(size, 0, kExtentLimit)) {
      return "sizes must be from 0 (q_heads from 1) to 2^24";
    }
  }
  if (call.k_heads > 0 && call.q_heads % call.k_heads != 0) return "k_heads must divide q_heads";
  if (size_of(call.dtype) == 1) return "only an output can have 8 bits";
  if (auto found = feature_malformation(call)) return found;
  if (auto found = storage_malformation(spec, call)) return found;
  return contents_malformation(spec, call);
}

}  // namespace

Objection malformation(const Case& c) {
  try {
    validate(c.spec);
  } catch (const InputError& error) {
    return error.what();
  }
  if (!within(std::ssize(c.calls), 1, kCallLimit)) {
    return fmt::format("a case has from 1 to {} calls", kCallLimit);
  }
  if (c.chunk < 1 || std::ranges::min(c.focus) < 0 ||
      !within(c.shift, -2 * kPositionLimit, 2 * kPositionLimit)) {
    return "chunk must be positive, focus not negative, and shift within 2^32 of zero";
  }
  double elements = 0;
  for (const Call& call : c.calls) {
    if (auto found = call_malformation(c.spec, call)) return found;
    elements += static_cast<double>(call.shape(c.spec).elements());
  }
  if (elements > kElementLimit) return "the calls hold more than 2^26 elements";
  for (const TargetKind* kind : all_kinds()) {
    if (auto found = kind->malformation(c)) return found;
  }
  return std::nullopt;
}

}  // namespace ropecheck
