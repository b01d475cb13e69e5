// q, k, v and the tensors beside them.
#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"
#include "harness/memory/staging.hpp"

namespace ropecheck {

/// Some heads of a tensor.
struct Staging::Heads {
  const Tensor& tensor;
  Index first;
  Index count;

  /// A property may send other data through a case's call, and then a broadcast may not apply.
  std::vector<Dimension> repeating_dimensions(const Call& call, Layout layout) const {
    std::vector<Dimension> dimensions;
    if (!preserves(call, {Invariant::every_token}) || call.storage.broadcast.empty())
      return dimensions;
    const Tensor x = take(tensor, Dimension::heads, index_range(first, first + count));
    for (const Dimension dimension : call.storage.broadcast) {
      if (layout == Layout::thd && selects_token(dimension)) continue;
      if (x == take(x, dimension, std::vector<Index>(extent(x.shape(), dimension), 0)))
        dimensions.push_back(dimension);
    }
    return dimensions;
  }
};

std::map<Operand, Strided> Staging::place_packed() {
  const Index channels = inputs_.spec.head_dim;
  const auto place = [&](Operand name, Index heads, Index width) {
    const Strided whole =
        place_tensor(Operand::q, call_.dtype, {call_.batch, call_.sent_tokens(), heads, width},
                     call_.storage.inputs[0], {});
    if (declaration_.packed != Packed::none)
      frame_.tensors[name] = buffer_of(whole, dimensions_of(declaration_.layout));
    return whole;
  };
  if (declaration_.packed == Packed::q_gate) {
    const Strided whole = place(Operand::q_gate, call_.q_heads, 2 * channels);
    return {{Operand::q, whole.slice(Dimension::channels, 0, channels)},
            {Operand::gate, whole.slice(Dimension::channels, channels, channels)}};
  }
  const bool may_be_packed = declaration_.layout != Layout::bsd && declaration_.nope.empty();
  if (declaration_.packed != Packed::qkv && !(call_.storage.fused && may_be_packed)) return {};
  const Index rotated = call_.q_heads + call_.k_heads;
  const Index of_v = inputs_.v.shape().heads;
  const Strided whole = place(Operand::qkv, rotated + of_v, channels);
  return {{Operand::q, whole.slice(Dimension::heads, 0, call_.q_heads)},
          {Operand::k, whole.slice(Dimension::heads, call_.q_heads, call_.k_heads)},
          {Operand::v, whole.slice(Dimension::heads, rotated, of_v)}};
}

void Staging::stage_input(Operand operand, const Heads& heads, const View& view,
                          const std::optional<Strided>& place) {
  const Shape shape{call_.batch, call_.sent_tokens(), heads.count, heads.tensor.shape().channels};
  const Strided input =
      place ? *place
            : place_tensor(operand, call_.dtype, shape, view,
                           in_place() ? std::vector<Dimension>{}
                                      : heads.repeating_dimensions(call_, declaration_.layout));
  buffers_->write(samples_of(input), heads.tensor, heads.first);
  frame_.tensors[operand] = buffer_of(input, dimensions_of(declaration_.layout));
  staged_inputs_[operand] = input;
}

void Staging::stage_inputs() {
  const std::map<Operand, Strided> packed = place_packed();
  const auto stage = [&](Operand operand, const Heads& heads, std::size_t view) {
    const auto place = packed.find(operand);
    stage_input(operand, heads, call_.storage.inputs.at(view),
                place == packed.end() ? std::nullopt : std::optional(place->second));
  };
  const auto part_of_x = [&](Channels channels) {
    return take(inputs_.x, Dimension::channels, index_range(channels.begin, channels.end));
  };
  const bool is_split = !declaration_.nope.empty();
  // Of the oracle's spec, which is valid even where the target is told another.
  const Spec& spec = oracle_.form().spec;
  const Tensor rotated = is_split ? part_of_x(spec.rotated()) : Tensor();
  const Tensor& x = is_split ? rotated : inputs_.x;
  stage(Operand::q, {x, 0, call_.q_heads}, 0);
  if (declaration_.takes_k()) stage(Operand::k, {x, call_.q_heads, call_.k_heads}, 1);
  if (declaration_.takes_v()) stage(Operand::v, {inputs_.v, 0, inputs_.v.shape().heads}, 2);
  if (declaration_.gate) stage(Operand::gate, {make_gate(spec, call_), 0, call_.q_heads}, 2);
  for (const Nope side : declaration_.nope) {
    side == Nope::q
        ? stage(Operand::q_nope, {part_of_x(spec.unrotated()), 0, call_.q_heads}, 1)
        : stage(Operand::k_nope, {part_of_x(spec.unrotated()), call_.q_heads, call_.k_heads}, 0);
  }
}

}  // namespace ropecheck
