#include "engine/file_route/playback.hpp"

#include <algorithm>
#include <cstring>

namespace ropecheck {

Array staged_array(const Arena& arena, const Buffer& buffer) {
  const Array staged{buffer.element,
                     {},
                     {reinterpret_cast<const char*>(arena.pointer(buffer.start)),
                      static_cast<std::size_t>(bytes_spanned(buffer))}};
  return gathered(staged, buffer.shape, buffer.strides);
}

void Playback::admit(const Case& c) {
  declaration_.head_dims.push_back(c.spec.head_dim);
  const Call& call = c.calls.front();
  declaration_.inverse |= call.inverse;
  if (call.spacing != 1) declaration_.coordinates = Coordinates::real;
  if (!call.conversion) return;
  const auto type = static_cast<OutputType>(call.conversion->dtype);
  if (std::ranges::count(declaration_.outputs, type) == 0) declaration_.outputs.push_back(type);
}

Reply Playback::create(const Spec& spec, Seconds /*patience*/) {
  spec_ = spec;
  return {};
}

bool Playback::is_the_call(const Recording& recording, const Frame& frame) const {
  if (recording.c.spec != spec_) return false;
  if (const auto& operands = recording.operands) {
    return operands->scalars == frame.scalars &&
           std::ranges::all_of(operands->inputs, [&](const auto& input) {
             const auto buffer = frame.tensors.find(input.first);
             return buffer != frame.tensors.end() && buffer->second.shape == input.second.shape &&
                    staged_array(arena_, buffer->second) == input.second;
           });
  }
  const Tensor& x = recording.x;
  const auto [batch, tokens, heads, channels] = x.shape();
  const Buffer& q = frame.tensors.at(Operand::q);
  const std::vector<Index>& positions = recording.c.calls.front().positions;
  return q.element == element_of(x.dtype()) &&
         q.shape == std::vector{batch, tokens, heads, channels} &&
         (declaration_.coordinates == Coordinates::real ||
          std::memcmp(arena_.pointer(frame.tensors.at(Operand::positions).start), positions.data(),
                      positions.size() * sizeof(Index)) == 0) &&
         std::equal(x.data(), x.data(x.shape().vectors()), arena_.pointer(q.start));
}

Reply Playback::call(const Frame& frame, Seconds /*patience*/) {
  const auto found = std::ranges::find_if(
      recordings, [&](const Recording& recording) { return is_the_call(recording, frame); });
  if (found == recordings.end()) return {Answer::declined, "no file holds this call"};
  const auto start_of = [&](Operand operand) {
    return arena_.pointer(frame.tensors.at(operand).start);
  };
  if (const auto& operands = found->operands) {
    for (const auto& [operand, array] : operands->results)
      std::memcpy(start_of(operand), array.bytes.data(), array.bytes.size());
  } else {
    const Tensor& y = found->y;
    std::copy(y.data(), y.data(y.shape().vectors()), start_of(Operand::q_out));
  }
  return {};
}

}  // namespace ropecheck
