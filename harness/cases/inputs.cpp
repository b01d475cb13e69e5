#include "harness/cases/inputs.hpp"

#include <cmath>

#include "harness/cases/patterns.hpp"
#include "harness/features/feature.hpp"
#include "reference/fast_turn.hpp"

namespace ropecheck {
namespace {

constexpr std::uint64_t kValueStream = 0x76;
constexpr std::uint64_t kGateStream = 0x67;
/// So many keys at each end of a long row are marked in V.
constexpr Index kMarkedEnds = 4;

/// Turns each plane onto an axis, so that one output is the difference of two near-equal products.
void set_cancelling(const NormalForm& form, std::span<const Turn<double>> turns, DType dtype,
                    std::uint64_t head_bits, std::span<double> head) {
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const Plane& plane = form.planes[i];
    const auto [cos, sin] = turns[i];
    const double length = round_to(dtype, head[plane.first]);
    head[plane.first] = length * ((head_bits & 1U) != 0 ? sin : cos);
    head[plane.second] = length * ((head_bits & 1U) != 0 ? cos : -sin);
  }
}

void find_turns(const NormalForm& form, const Call& call, Index token,
                std::vector<Turn<double>>& turns) {
  const Index direction = preserves(call, {Invariant::direction}) ? 1 : -1;
  turns.clear();
  for (const Plane& plane : form.planes) {
    const Index position =
        call.positions.empty()
            ? token % call.tokens
            : position_of(call.positions, call.batch * call.tokens, plane, token);
    turns.push_back(fast_turn<double>(phase_at(plane, direction * position)));
  }
}

/// Long enough for scores of a few units. Plane 0 turns fastest, and so comes most often.
void keep_one_plane(const NormalForm& form, std::uint64_t head_bits, std::span<double> head) {
  const std::uint64_t choice = mix(head_bits, kValueStream);
  const Plane& plane = form.planes[choice % 4 == 0 ? 0 : choice / 4 % form.planes.size()];
  Pair<Index> kept{plane.first, plane.second};
  if (const auto [begin, end] = form.spec.unrotated(); begin < end && choice % 8 == 1)
    kept.second = begin + static_cast<Index>(choice / 8 % (end - begin));
  const double size = std::sqrt(form.spec.head_dim);
  std::ranges::fill(head, 0);
  for (const Index channel : {kept.first, kept.second})
    head[channel] = with_sign(mix(choice, channel), size * (0.5 + uniform(mix(choice, channel))));
}

void repeat_along(const std::vector<Dimension>& dimensions, Tensor& x) {
  for (const Dimension dimension : dimensions)
    x = take(x, dimension, std::vector<Index>(extent(x.shape(), dimension), 0));
}

/// Values depend on the index and not on the shape, so they survive the shrinking of a shape.
Tensor generate(const Spec& spec, const Call& call, Index heads) {
  const Pattern pattern = call.data.pattern;
  const bool knows_planes =
      pattern == Pattern::unit || pattern == Pattern::cancelling || pattern == Pattern::one_plane;
  const auto form = knows_planes ? lower(spec, call.length()) : nullptr;
  Tensor x(call.dtype, {call.batch, call.tokens, heads, spec.head_dim});
  std::vector<double> values(heads * spec.head_dim);
  std::vector<Turn<double>> turns;
  for (Index token = 0; token < x.shape().all_tokens(); ++token) {
    const std::uint64_t token_bits =
        mix(mix(call.data.seed, token / call.tokens), token % call.tokens);
    if (pattern == Pattern::cancelling) find_turns(*form, call, token, turns);
    for (Index index = 0; index < heads; ++index) {
      const std::uint64_t head_bits = mix(token_bits, index);
      const auto head = std::span(values).subspan(index * spec.head_dim, spec.head_dim);
      draw_head(pattern, call.dtype, head_bits, head);
      if (pattern == Pattern::cancelling) set_cancelling(*form, turns, call.dtype, head_bits, head);
      if (pattern == Pattern::one_plane && index < call.q_heads)
        keep_one_plane(*form, head_bits, head);
      if (pattern != Pattern::unit) continue;
      for (const Plane& plane : form->planes) head[plane.first] = 1, head[plane.second] = 0;
    }
    store_all(call.dtype, x.data(token * heads), values);
  }
  return x;
}

Tensor copied_tensor(const Spec& spec, const Call& call, Index heads, std::uint64_t stream) {
  const Call recipe{.dtype = call.dtype,
                    .batch = call.batch,
                    .tokens = call.tokens,
                    .data = {Pattern::special, mix(call.data.seed, stream)}};
  Tensor v = generate(spec, recipe, heads);
  repeat_along(call.storage.broadcast, v);
  return v;
}

}  // namespace

Tensor make_input(const Spec& spec, const Call& call) {
  Tensor x;
  if (call.data.pattern == Pattern::given) {
    x = Tensor(call.dtype, call.shape(spec));
    for (Index i = 0; i < std::ssize(call.data.values); ++i) x.set(0, i, call.data.values[i]);
  } else {
    x = generate(spec, call, call.q_heads + call.k_heads);
  }
  repeat_along(call.storage.broadcast, x);
  return x;
}

Tensor make_values(const Spec& spec, const Call& call) {
  return copied_tensor(spec, call, call.k_heads, kValueStream);
}

Tensor make_gate(const Spec& spec, const Call& call) {
  return copied_tensor(spec, call, call.q_heads, kGateStream);
}

Tensor make_marks(const Spec& spec, const Call& call) {
  Tensor v(call.dtype, {call.batch, call.tokens, call.k_heads, spec.head_dim});
  for (Index vector = 0; vector < v.shape().vectors(); ++vector) {
    const Index token = vector / call.k_heads % call.tokens;
    const std::uint64_t of_head =
        mix(mix(call.data.seed, vector / call.k_heads / call.tokens), vector % call.k_heads);
    if (std::min(token, call.tokens - 1 - token) < kMarkedEnds ||
        static_cast<Index>(mix(of_head, token) % call.tokens) < spec.head_dim)
      v.set(vector, static_cast<Index>((of_head / 2 + token) % spec.head_dim), 1);
  }
  return v;
}

std::vector<double> values_after(const Spec& spec, const Call& call, Dimension dimension,
                                 std::span<const Index> kept) {
  // Keeping all must change nothing: spelling a broadcast out would undo other edits, for ever.
  if (call.data.pattern != Pattern::given ||
      std::ranges::equal(kept, index_range(0, extent(call.shape(spec), dimension))))
    return call.data.values;
  Call sliced;
  give_values(sliced, take(make_input(spec, call), dimension, kept));
  return sliced.data.values;
}

void give_values(Call& call, const Tensor& x) {
  call.data.pattern = Pattern::given;
  call.data.values.resize(x.shape().elements());
  for (Index i = 0; i < x.shape().elements(); ++i) call.data.values[i] = x.at(0, i);
}

}  // namespace ropecheck
