#include "reference/fast_precheck.hpp"

#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

using Block = FastPrecheck::Block;

constexpr Index kPrefetchBytes = 4096;
constexpr Index kCacheLine = 64;

[[gnu::always_inline]] inline void set_lane(Block& block, int i, const Rotor<double>& rotor) {
  block.cos[i] = rotor.turn.cos;
  block.sin[i] = rotor.turn.sin;
  block.own[i] = rotor.own;
  block.cross[i] = rotor.cross;
  block.sag[i] = rotor.sag;
  block.swing[i] = rotor.swing;
}

/// Plane i lies in channels kStep * i and kStep * i + gap.
template <Index kStep>
[[gnu::always_inline]] inline bool all_within(const float* x, const float* y, Index gap,
                                              std::span<const Block> blocks, double floor,
                                              double ratio) {
  std::array<std::int64_t, Block::kPlanes> outside{};
  for (const Block& b : blocks) {
    for (int i = 0; i < Block::kPlanes; ++i) {
      const Rotor<double> rotor{{b.cos[i], b.sin[i]}, b.own[i], b.cross[i], b.sag[i],
                                b.swing[i],           floor};
      const Index first = kStep * i;
      const auto [exact, bound] = enclose<double>(rotor, {x[first], x[first + gap]});
      // Differences, so that an infinite error against an infinite bound gives NaN and fails.
      const double excess0 = std::fabs(y[first] - exact.first) - ratio * bound.first;
      const double excess1 = std::fabs(y[first + gap] - exact.second) - ratio * bound.second;
      outside[i] |= (excess0 <= 0 ? 0 : -1) | (excess1 <= 0 ? 0 : -1);
    }
    x += kStep * Block::kPlanes;
    y += kStep * Block::kPlanes;
  }
  std::int64_t any = 0;
  for (const std::int64_t lane : outside) any |= lane;
  return any == 0;
}

[[gnu::always_inline]] inline void widen(DType dtype, const std::byte* from, float* __restrict to,
                                         Index count) {
  const auto bits = [from](Index c) { return load_as<std::uint16_t>(from + 2 * c); };
  if (dtype == DType::f32) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (dtype == DType::f16) {
    for (Index c = 0; c < count; ++c) to[c] = decode_f16(bits(c));
  } else if (dtype == DType::bf16) {
    for (Index c = 0; c < count; ++c) to[c] = decode_bf16(bits(c));
  } else {
    for (Index c = 0; c < count; ++c) to[c] = decode_fp8(dtype, load_as<std::uint8_t>(from + c));
  }
}

/// The rotated channels of a head, with `padded` planes. Those past its own stay zero.
[[gnu::always_inline]] inline const float* as_floats(const Tensor& tensor, Index vector,
                                                     const NormalForm& form, Index padded,
                                                     float* scratch) {
  const std::byte* head =
      tensor.data(vector, std::min(form.planes.front().first, form.planes.front().second));
  const Index planes = std::ssize(form.planes);
  const Index size = size_of(tensor.dtype());
  // The hardware's own prefetch stops at each page.
  for (Index ahead = 0; ahead < 2 * planes * size; ahead += kCacheLine)
    __builtin_prefetch(head + kPrefetchBytes + ahead);
  if (padded == planes && tensor.dtype() == DType::f32) return reinterpret_cast<const float*>(head);
  const Index parts = form.has_adjacent_planes && padded != planes ? 2 : 1;
  for (Index part = 0; part < parts; ++part)
    widen(tensor.dtype(), head + part * planes * size, scratch + part * padded, 2 * planes / parts);
  return scratch;
}

}  // namespace

ROPECHECK_CLONES Index precheck_heads(const Bounds& bounds, const Tensor& x, const Tensor& y,
                                      Index begin, Index end, std::span<const Block> blocks,
                                      float* scratch, double ratio) {
  const NormalForm& form = bounds.form();
  const auto floor = static_cast<double>(bounds.floor());
  const Index padded = std::ssize(blocks) * Block::kPlanes;
  for (Index vector = begin; vector < end; ++vector) {
    const float* before = as_floats(x, vector, form, padded, scratch);
    const float* after = as_floats(y, vector, form, padded, scratch + 2 * padded);
    const bool is_within = form.has_adjacent_planes
                               ? all_within<1>(before, after, padded, blocks, floor, ratio)
                               : all_within<2>(before, after, 1, blocks, floor, ratio);
    if (!is_within) return vector;
  }
  return end;
}

/// Each lane has a coarse turn so far, with the angle that is left in `own` and the drift in
/// `cross`.
ROPECHECK_CLONES void finish_rotors(const Bounds& bounds, std::span<Block> blocks) {
  const auto gain = static_cast<double>(bounds.form().gain);
  for (Block& block : blocks) {
    ROPECHECK_INDEPENDENT
    for (int i = 0; i < Block::kPlanes; ++i) {
      const Turn<double> turn = turned_further<double>({block.cos[i], block.sin[i]}, block.own[i]);
      set_lane(block, i,
               bounds.plain_rotor<double>({gain * turn.cos, gain * turn.sin}, block.cross[i]));
    }
  }
}

FastPrecheck::FastPrecheck(const Bounds& bounds)
    : bounds_(bounds),
      blocks_((bounds.form().spec.planes() + Block::kPlanes - 1) / Block::kPlanes),
      scratch_(4 * blocks_.size() * Block::kPlanes) {}

bool FastPrecheck::applies_to(const Bounds& bounds) {
  return rule_of(bounds.form().spec.pairing).channel_step != 0 && bounds.dtype() != DType::f64 &&
         bounds.effect().dtype != DType::f64;
}

void FastPrecheck::set_rotors(std::span<const Rotor<double>> rotors) {
  for (int i = 0; i < std::ssize(rotors); ++i)
    set_lane(blocks_[i / Block::kPlanes], i % Block::kPlanes, rotors[i]);
}

bool FastPrecheck::makes_its_own_rotors() const {
  return bounds_.has_plain_rotors() && bounds_.oracle().authority() == Authority::fast;
}

void FastPrecheck::make_rotors(std::span<const Index> positions, Index tokens, Index token) {
  const std::span<const Plane> planes = bounds_.form().planes;
  for (unsigned i = 0; i < planes.size(); ++i) {
    const Index position = position_of(positions, tokens, planes[i], token);
    const CoarseTurn<double> coarse(phase_at(planes[i], position));
    Block& block = blocks_[i / Block::kPlanes];
    const unsigned lane = i % Block::kPlanes;
    block.cos[lane] = coarse.nearest.cos;
    block.sin[lane] = coarse.nearest.sin;
    block.own[lane] = coarse.rest;
    block.cross[lane] = bounds_.angle_error().as_delivered(
        static_cast<int>(i), std::fabs(static_cast<double>(position)));
  }
  for (std::size_t lane = (planes.size() - 1) % Block::kPlanes + 1; lane < Block::kPlanes; ++lane)
    set_lane(blocks_.back(), static_cast<int>(lane), {{1, 0}});
  finish_rotors(bounds_, blocks_);
}

Index FastPrecheck::first_doubted(const Tensor& x, const Tensor& y, Index begin, Index end,
                                  double ratio) {
  return precheck_heads(bounds_, x, y, begin, end, blocks_, scratch_.data(), ratio);
}

}  // namespace ropecheck
