#include "engine/file_route/dump.hpp"

#include <fmt/format.h>

#include "engine/file_route/pieces.hpp"
#include "engine/files/array.hpp"
#include "harness/cases/admission.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/memory/strided.hpp"

namespace ropecheck {
namespace {

Tensor tensor_of(const Array& array, const std::string& file, const Dump& dump) {
  const std::span<const Dimension> dimensions = dimensions_of(dump.layout);
  if (is_integer(array.element) || size_of(array.element) == 1)
    throw InputError(
        fmt::format("{} holds {}, not f64, f32, f16 or bf16", file, name(array.element)));
  if (array.shape.size() != dimensions.size() || array.bytes.empty()) {
    throw InputError(fmt::format("{} has shape [{}], and --layout {} needs {} axes, none empty",
                                 file, fmt::join(array.shape, ", "), name(dump.layout),
                                 dimensions.size()));
  }
  Shape shape{1, 1, 1, 1};
  for (std::size_t i = 0; i < dimensions.size(); ++i) extent(shape, dimensions[i]) = array.shape[i];
  const Shape strides = laid_out(array.element, shape, {dimensions}).strides;
  const Array dense =
      gathered(array, {shape.batch, shape.tokens, shape.heads, shape.channels},
               std::array{strides.batch, strides.tokens, strides.heads, strides.channels});
  Tensor stored(static_cast<DType>(array.element), shape);
  std::memcpy(stored.data(), dense.bytes.data(), dense.bytes.size());
  if (dump.dtype.value_or(stored.dtype()) == stored.dtype()) return stored;

  Tensor narrowed(*dump.dtype, shape);
  for (Index i = 0; i < shape.elements(); ++i) {
    narrowed.set(0, i, stored.at(0, i));
    if (!same_bits(narrowed.at(0, i), stored.at(0, i)))
      throw InputError(fmt::format("{} holds {}, which is no value of {}", file, stored.at(0, i),
                                   name(*dump.dtype)));
  }
  return narrowed;
}

double number_at(const Array& array, std::size_t offset) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&array.bytes[offset]);
  if (array.element == ElementType::i64) return static_cast<double>(load_as<Index>(bytes));
  if (array.element == ElementType::i32) return load_as<std::int32_t>(bytes);
  return load(static_cast<DType>(array.element), bytes);
}

/// [tokens], [batch, tokens] or [axes, batch, tokens]; an axis of size 1 is repeated.
SpacedPositions positions_of(const Dump& dump, const Spec& spec, Shape shape) {
  const std::string& file = dump.positions;
  const Array array = load_array(file);
  if (!is_integer(array.element) && dump.coordinates == Coordinates::whole) {
    throw InputError(fmt::format("{} holds {}, not integers; for floats, add --coordinates real",
                                 file, name(array.element)));
  }
  const std::vector<Index> wanted{spec.axis_count(), shape.batch, shape.tokens};
  std::vector<Index> given = array.shape;
  if (given.size() < wanted.size()) given.insert(given.begin(), wanted.size() - given.size(), 1);
  // Packed tokens have no batch, so there the axes come just before them.
  if (array.shape.size() == 2 && shape.batch == 1) std::swap(given[0], given[1]);
  if (given.size() != wanted.size() || given[2] != wanted[2] ||
      (given[1] != 1 && given[1] != wanted[1]) || (given[0] != 1 && given[0] != wanted[0])) {
    throw InputError(fmt::format(
        "{} has shape [{}], and the tensors have batch {} and {} tokens; is --layout right?", file,
        fmt::join(array.shape, ", "), shape.batch, shape.tokens));
  }
  const Array all = gathered(array, wanted,
                             std::array<Index, 3>{given[0] == 1 ? 0 : given[1] * given[2],
                                                  given[1] == 1 ? 0 : given[2], 1});
  std::vector<double> coordinates;
  const auto lowest = static_cast<double>(-position_reach(spec));
  const auto highest = static_cast<double>(last_position(spec));
  for (std::size_t offset = 0; offset < all.bytes.size(); offset += size_of(all.element)) {
    const double position = number_at(all, offset);
    if (!(position >= lowest && position <= highest)) {
      throw InputError(fmt::format(
          "{} has position {}, and the spec covers {} to {}; see --max-position-embeddings", file,
          position, lowest, highest));
    }
    coordinates.push_back(position);
  }
  SpacedPositions spaced = as_positions(coordinates);
  if (spaced.step != 1) require_continuous(spec);
  return spaced;
}

}  // namespace

Recording load_dump(const Dump& dump, const std::function<Spec(int head_dim)>& spec_for) {
  Recording recording{.file = dump.output,
                      .x = tensor_of(load_array(dump.input), dump.input, dump),
                      .y = tensor_of(load_array(dump.output), dump.output, dump)};
  const Tensor& x = recording.x;
  const auto text = [](const Tensor& t) {
    const auto [batch, tokens, heads, channels] = t.shape();
    return fmt::format("{} with batch {}, {} tokens, {} heads and {} channels", name(t.dtype()),
                       batch, tokens, heads, channels);
  };
  if (recording.y.shape() != x.shape() || recording.y.dtype() != x.dtype())
    throw InputError(fmt::format("{} holds {}, and {} holds {}", dump.output, text(recording.y),
                                 dump.input, text(x)));
  if (x.shape().all_tokens() > kMostRecordedTokens ||
      x.shape().heads * x.shape().channels > kWidestRecordedToken) {
    throw InputError(
        fmt::format("{} holds {}; the limits are {} tokens in all, and {} elements in each",
                    dump.input, text(x), kMostRecordedTokens, kWidestRecordedToken));
  }
  const Spec spec = spec_for(static_cast<int>(x.shape().channels));
  if (spec.head_dim != x.shape().channels)
    throw InputError(fmt::format("{} holds {}, and the model's head_dim is {}", dump.input, text(x),
                                 spec.head_dim));

  SpacedPositions spaced = positions_of(dump, spec, x.shape());
  Call call{.dtype = x.dtype(),
            .batch = x.shape().batch,
            .tokens = x.shape().tokens,
            .q_heads = x.shape().heads,
            .positions = std::move(spaced.positions)};
  call.spacing = spaced.step;
  if (!needs_pieces(x.shape())) give_values(call, x);
  recording.c = {spec};
  recording.c.calls.push_back(std::move(call));
  if (const Objection found = malformation(recording.c))
    throw InputError(fmt::format("{}: {}", dump.input, *found));
  return recording;
}

std::vector<double> load_parameter(const std::string& file) {
  const Array array = load_array(file);
  if (is_integer(array.element) || array.bytes.empty() ||
      std::ssize(array.bytes) / size_of(array.element) > kWidestRecordedToken)
    throw InputError(fmt::format("{} holds {} [{}], which is no weight or bias", file,
                                 name(array.element), fmt::join(array.shape, ", ")));
  std::vector<double> values(array.bytes.size() / size_of(array.element));
  load_all(static_cast<DType>(array.element),
           reinterpret_cast<const std::byte*>(array.bytes.data()), values);
  return values;
}

void add_norm(const GivenNorm& given, Recording& recording, Declaration& declaration) {
  Call& call = recording.c.calls.front();
  const Norm norm = checked_norm(given, recording.c.spec, recording.x.shape(), call.dtype);
  declaration.norm = norm.kind;
  declaration.norm_weight = norm.weighting;
  declaration.norm_order = norm.order;
  declaration.norm_bias = !given.bias.empty();
  declaration.f32_weights = norm.weight_dtype != call.dtype;
  call.norm = {.eps = given.eps, .q_weight = given.weight, .q_bias = given.bias};
}

std::vector<std::string> doubts_about(const Dump& dump, const Recording& recording) {
  std::vector<std::string> doubts;
  const Tensor& y = recording.y;
  for (const DType dtype : {DType::bf16, DType::f16}) {
    bool fits = size_of(y.dtype()) > 2;
    for (Index i = 0; i < y.shape().elements() && fits; ++i)
      fits = same_bits(round_to(dtype, y.at(0, i)), y.at(0, i));
    if (fits)
      doubts.push_back(
          fmt::format("every output is a value of {0}; if the kernel works in it, add --dtype {0}",
                      name(dtype)));
  }
  if (y.shape().tokens == y.shape().heads && y.shape().heads > 1)
    doubts.push_back(
        fmt::format("there are as many heads as tokens; is --layout {} right?", name(dump.layout)));
  return doubts;
}

}  // namespace ropecheck
