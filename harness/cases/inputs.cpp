#include "harness/cases/inputs.hpp"

#include <cmath>

#include "harness/features/feature.hpp"
#include "reference/fast_turn.hpp"

namespace ropecheck {
namespace {

constexpr std::uint64_t kValueStream = 0x76;
constexpr std::uint64_t kGateStream = 0x67;
/// So many keys at each end of a long row are marked in V.
constexpr Index kMarkedEnds = 4;

/// The sum of four uniform numbers, scaled to variance 1.
double gaussian(std::uint64_t bits) {
  int sum = 0;
  for (unsigned shift = 0; shift < 64; shift += 16)
    sum += static_cast<int>(bits >> shift & 0xFFFFU);
  return (sum - 131070) * (1 / 37837.23);
}

/// In [0, 1).
double uniform(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

double with_sign(std::uint64_t bits, double magnitude) {
  return (bits & 1U) != 0 ? -magnitude : magnitude;
}

double special(DType dtype, std::uint64_t bits) {
  const std::array<double, 6> values{0.0,
                                     std::numeric_limits<double>::infinity(),
                                     std::numeric_limits<double>::quiet_NaN(),
                                     smallest_subnormal(dtype),
                                     smallest_normal(dtype),
                                     largest_finite(dtype)};
  return with_sign(bits, values.at((bits >> 1U) % values.size()));
}

/// `head_bits` is the same for a whole head, so that heads differ in scale and not all are special.
double element(Pattern pattern, DType dtype, std::uint64_t head_bits, std::uint64_t bits) {
  const std::uint64_t choice = mix(bits, 1);
  switch (pattern) {
    case Pattern::wide: {
      // Half of the f64 heads stay within f32, for kernels that compute in it.
      const bool narrow = dtype == DType::f64 && (head_bits & 1U) != 0;
      const int reach = format_of(narrow ? DType::f32 : dtype).max_exponent - 3;
      const std::uint64_t source = (head_bits & 2U) != 0 ? head_bits >> 2U : choice;
      return std::ldexp(gaussian(bits), static_cast<int>(source % (2 * reach + 1)) - reach);
    }
    case Pattern::subnormal:
      return std::ldexp(gaussian(bits) * smallest_normal(dtype),
                        -static_cast<int>(head_bits % format_of(dtype).digits));
    case Pattern::largest:
      return with_sign(bits, largest_finite(dtype) * (choice % 8 == 0 ? 1 : uniform(bits)) /
                                 static_cast<double>(1 + head_bits % 3));
    case Pattern::sparse:
      return choice % 4 == 0 ? gaussian(bits) : with_sign(bits, 0.0);
    case Pattern::faint:
      return head_bits % 8 == 0 ? 0
                                : std::ldexp(gaussian(bits), -static_cast<int>(head_bits / 8 % 15));
    default:
      return (head_bits & 1U) != 0 && choice % 4 == 0 ? special(dtype, bits) : gaussian(bits);
  }
}

/// Sets the planes of one head for the patterns that know about planes.
void set_planes(const NormalForm& form, const Call& call, std::uint64_t head_bits, Tensor& x,
                Index vector) {
  const Index token = vector / x.shape().heads;
  const Index direction = preserves(call, {Invariant::direction}) ? 1 : -1;
  for (const Plane& plane : form.planes) {
    Pair<double> pair{1, 0};
    if (call.data.pattern == Pattern::cancelling) {
      const Index position =
          call.positions.empty()
              ? token % call.tokens
              : position_of(call.positions, x.shape().all_tokens(), plane, token);
      // The plane is turned onto an axis, so one output is the difference of two near-equal
      // products.
      const auto turn = fast_turn<double>(phase_at(plane, direction * position));
      const double length = x.at(vector, plane.first);
      const Pair<double> unit = (head_bits & 1U) != 0 ? Pair<double>{turn.sin, turn.cos}
                                                      : Pair<double>{turn.cos, -turn.sin};
      pair = {length * unit.first, length * unit.second};
    }
    x.set(vector, plane.first, pair.first);
    x.set(vector, plane.second, pair.second);
  }
}

/// Long enough for scores of a few units. Plane 0 turns fastest, and so comes most often.
void keep_one_plane(const NormalForm& form, std::uint64_t head_bits, Tensor& x, Index vector) {
  const std::uint64_t choice = mix(head_bits, kValueStream);
  const Plane& plane = form.planes[choice % 4 == 0 ? 0 : choice / 4 % form.planes.size()];
  Pair<Index> kept{plane.first, plane.second};
  if (const auto [begin, end] = form.spec.unrotated(); begin < end && choice % 8 == 1)
    kept.second = begin + static_cast<Index>(choice / 8 % (end - begin));
  const double size = std::sqrt(form.spec.head_dim);
  for (Index channel = 0; channel < form.spec.head_dim; ++channel) {
    const bool is_kept = channel == kept.first || channel == kept.second;
    x.set(vector, channel,
          is_kept ? with_sign(mix(choice, channel), size * (0.5 + uniform(mix(choice, channel))))
                  : 0);
  }
}

void repeat_along(const std::vector<Dimension>& dimensions, Tensor& x) {
  for (const Dimension dimension : dimensions)
    x = take(x, dimension, std::vector<Index>(extent(x.shape(), dimension), 0));
}

/// Values depend on the index and not on the shape, so they survive the shrinking of a shape.
Tensor generate(const Spec& spec, const Call& call, Index heads) {
  const Pattern pattern = call.data.pattern;
  const bool by_plane = pattern == Pattern::unit || pattern == Pattern::cancelling;
  const bool thins_queries = pattern == Pattern::one_plane;
  const bool is_gaussian = by_plane || thins_queries || pattern == Pattern::gaussian;
  const auto form = by_plane || thins_queries ? lower(spec, call.length()) : nullptr;
  Tensor x(call.dtype, {call.batch, call.tokens, heads, spec.head_dim});
  std::vector<double> head(spec.head_dim);
  for (Index vector = 0; vector < x.shape().vectors(); ++vector) {
    const Index token = vector / heads;
    const std::uint64_t head_bits =
        mix(mix(mix(call.data.seed, token / call.tokens), token % call.tokens), vector % heads);
    for (int channel = 0; channel < spec.head_dim && is_gaussian; ++channel)
      head[channel] = gaussian(mix(head_bits, channel));
    for (int channel = 0; channel < spec.head_dim && !is_gaussian; ++channel)
      head[channel] = element(pattern, call.dtype, head_bits, mix(head_bits, channel));
    store_all(call.dtype, x.data(vector), head);
    if (by_plane) set_planes(*form, call, head_bits, x, vector);
    if (thins_queries && vector % heads < call.q_heads) keep_one_plane(*form, head_bits, x, vector);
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

std::uint64_t mix(std::uint64_t key, std::uint64_t word) {
  // SplitMix64's step and finaliser.
  std::uint64_t z = key + (word + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9U;
  z = (z ^ z >> 27U) * 0x94D049BB133111EBU;
  return z ^ z >> 31U;
}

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
