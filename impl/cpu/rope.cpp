#include "impl/cpu/rope.hpp"

#include <algorithm>

#include "impl/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl/cpu/rope.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "impl/cpu/codec-inl.hpp"
#include "impl/cpu/dense-inl.hpp"
#include "impl/cpu/turns-inl.hpp"
#include "impl/cpu/walk-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {

template <class Stored>
HWY_INLINE void copy_unrotated(const Rotation& rotation, const Stored* x, Index x_step, Stored* y,
                               Index y_step) {
  if (x == y) return;
  const Index first = rotation.first_channel;
  const Index head_dim = rotation.head_dim;
  for (Index c = 0; c < first; ++c) y[c * y_step] = x[c * x_step];
  for (Index c = first + 2 * rotation.planes; c < head_dim; ++c) y[c * y_step] = x[c * x_step];
}

/// Whether planes lie at even steps, and are written where they are read.
bool has_regular_planes(const Rotation& rotation) {
  return rotation.pairing == ROPECHECK_HALF || rotation.pairing == ROPECHECK_INTERLEAVED;
}

/// Any strides, sizes, pairing and output type.
template <class Codec, bool kInterleaved>
class Rotator {
 public:
  explicit Rotator(const Rotation& rotation)
      : rotation_(rotation), planes_(rotation.planes), turns_(rotation) {
    if (rotation.output_element != rotation.element) widened_.resize(rotation.head_dim);
    if (has_regular_planes(rotation)) return;
    staged_.resize(2 * hwy::RoundUpTo(planes_, hn::Lanes(Reals())));
    for (Index i = 0; i < planes_; ++i) {
      const Index per_axis = planes_ / 2;
      const Index first = i < per_axis ? i : i + per_axis;
      const Route within_axis{first, first + per_axis};
      const bool blocks = rotation.pairing == ROPECHECK_HALF_PER_AXIS;
      sources_.push_back(blocks ? within_axis : Route{2 * i, 2 * i + 1});
      destinations_.push_back(blocks ? within_axis : Route{i, i + planes_});
    }
    if (rotation.inverse) std::swap(sources_, destinations_);
  }

  void rotate_tokens(Index begin, Index end) {
    walk(
        rotation_, turns_, begin, end, [] {},
        [this](const Operand& operand, Index row, Index token) {
          rotate_heads(operand, row, token);
        });
  }

 private:
  using Stored = typename Codec::Stored;
  using Real = typename Codec::Real;
  using Reals = typename Codec::Reals;
  using Storeds = typename Codec::Storeds;
  /// The two channels of a plane.
  using Route = std::array<Index, 2>;
  /// From one plane's first channel to the next one's.
  static constexpr Index kPlaneStep = kInterleaved ? 2 : 1;

  void rotate_heads(const Operand& operand, Index row, Index token) {
    const Index x_step = operand.input.strides[3];
    const Index y_step = operand.output.strides[3];
    const Index x_size = size_of(rotation_.element);
    const Index y_size = size_of(rotation_.output_element);
    for (Index head = 0; head < operand.heads; ++head) {
      const void* x = head_of(operand.input, x_size, row, token, head);
      void* y = head_of(operand.output, y_size, row, token, head);
      if (widened_.empty()) {
        rotate_head(static_cast<const Stored*>(x), x_step, static_cast<Stored*>(y), y_step);
      } else {
        convert_head(x, x_step, y, y_step);
      }
    }
  }

  void convert_head(const void* x, Index x_step, void* y, Index y_step) {
    if constexpr (std::is_same_v<Stored, Real>) {
      widen(rotation_.element, x, x_step, widened_);
      rotate_head(widened_.data(), 1, widened_.data(), 1);
      narrow(rotation_.output_element, widened_, static_cast<Real>(rotation_.output_scale), y,
             y_step);
    }
  }

  HWY_INLINE void rotate_head(const Stored* x, Index x_step, Stored* y, Index y_step) {
    const auto lanes = static_cast<Index>(hn::Lanes(Reals()));
    const Index planes = planes_;
    const Index first = rotation_.first_channel;
    copy_unrotated(rotation_, x, x_step, y, y_step);
    x += first * x_step;
    y += first * y_step;
    if (!staged_.empty()) return rotate_by_routes(x, x_step, y, y_step);
    const Index direct = x_step == 1 && y_step == 1 ? planes - planes % lanes : 0;
    const Real* cos = turns_.cos();
    const Real* sin = turns_.sin();
    for (Index i = 0; i < direct; i += lanes) {
      rotate_vector<Codec, kInterleaved>(x + kPlaneStep * i, y + kPlaneStep * i, planes, cos + i,
                                         sin + i);
    }
    for (Index i = direct; i < planes; i += lanes) {
      rotate_through_buffer(x, x_step, y, y_step, i, std::min(lanes, planes - i));
    }
  }

  /// The rarer pairings. The whole head is read before any of it is written, as planes may move.
  void rotate_by_routes(const Stored* x, Index x_step, Stored* y, Index y_step) {
    Stored* staged = staged_.data();
    const Index gap = std::ssize(staged_) / 2;
    for (Index i = 0; i < planes_; ++i) {
      staged[i] = x[sources_[i][0] * x_step];
      staged[i + gap] = x[sources_[i][1] * x_step];
    }
    for (Index i = 0; i < gap; i += static_cast<Index>(hn::Lanes(Reals()))) {
      rotate_vector<Codec, kInterleaved>(staged + i, staged + i, gap, turns_.cos() + i,
                                         turns_.sin() + i);
    }
    for (Index i = 0; i < planes_; ++i) {
      y[destinations_[i][0] * y_step] = staged[i];
      y[destinations_[i][1] * y_step] = staged[i + gap];
    }
  }

  /// Strided channels and the last, partial vector: no byte outside the head is touched, and the
  /// arithmetic is that of a whole vector.
  void rotate_through_buffer(const Stored* x, Index x_step, Stored* y, Index y_step, Index plane,
                             Index count) const {
    constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(Reals()));
    constexpr Index kBufferGap = kInterleaved ? 1 : kLanes;
    const Index gap = kInterleaved ? 1 : planes_;
    std::array<Stored, 2 * kLanes> buffer{};
    for (Index i = 0; i < count; ++i) {
      const Index channel = kPlaneStep * (plane + i);
      buffer[kPlaneStep * i] = x[channel * x_step];
      buffer[kPlaneStep * i + kBufferGap] = x[(channel + gap) * x_step];
    }
    rotate_vector<Codec, kInterleaved>(buffer.data(), buffer.data(), kLanes, turns_.cos() + plane,
                                       turns_.sin() + plane);
    for (Index i = 0; i < count; ++i) {
      const Index channel = kPlaneStep * (plane + i);
      y[channel * y_step] = buffer[kPlaneStep * i];
      y[(channel + gap) * y_step] = buffer[kPlaneStep * i + kBufferGap];
    }
  }

  const Rotation& rotation_;
  Index planes_;
  Turns<Real> turns_;
  std::vector<Route> sources_;
  std::vector<Route> destinations_;
  std::vector<Stored> staged_;
  std::vector<Real> widened_;  ///< One head, if the output has another type.
};

#if HWY_TARGET != HWY_SCALAR
/// Whether the output is too large to be worth keeping in the cache, and is in whole cache lines.
bool should_stream(const Rotation& rotation) {
  const Index size = size_of(rotation.element);
  Index bytes = 0;
  for (const auto& [input, output, heads] : rotation.operands) {
    const Index misfits =
        reinterpret_cast<std::intptr_t>(output.data) |
        (output.strides[0] | output.strides[1] | output.strides[2] | rotation.planes) * size;
    if (heads > 0 && (misfits % kCacheLine != 0 || input.data == output.data)) return false;
    bytes += rotation.batch * rotation.tokens * heads * rotation.head_dim * size;
  }
  return bytes >= kStreamedBytes && 2 * rotation.planes == rotation.head_dim;
}

/// False if the call is not one for the dense path.
template <class Codec, bool kInterleaved>
bool rotate_if_dense(const Rotation& rotation, Index begin, Index end) {
  using Stored = typename Codec::Stored;
  const auto is_strided = [](const Operand& o) {
    return o.heads > 0 && (o.input.strides[3] != 1 || o.output.strides[3] != 1);
  };
  if (!has_regular_planes(rotation) || rotation.element != rotation.output_element ||
      rotation.planes % Dense<Codec, kInterleaved>::step() != 0 ||
      std::ranges::any_of(rotation.operands, is_strided))
    return false;
  Turns<typename Codec::Real> turns(rotation);
  Dense<Codec, kInterleaved> dense(rotation.planes);
  const bool streams = should_stream(rotation);
  const auto rotate_heads = [&](const Operand& operand, Index row, Index token) HWY_ATTR {
    const auto* x =
        static_cast<const Stored*>(head_of(operand.input, sizeof(Stored), row, token, 0));
    auto* y = static_cast<Stored*>(head_of(operand.output, sizeof(Stored), row, token, 0));
    const Index x_stride = operand.input.strides[2];
    const Index y_stride = operand.output.strides[2];
    if (streams) return dense.template rotate<true>(x, x_stride, y, y_stride, operand.heads);
    dense.template rotate<false>(x + rotation.first_channel, x_stride, y + rotation.first_channel,
                                 y_stride, operand.heads);
    for (Index head = 0; head < operand.heads && 2 * rotation.planes < rotation.head_dim; ++head)
      copy_unrotated(rotation, x + head * x_stride, 1, y + head * y_stride, 1);
  };
  walk(
      rotation, turns, begin, end, [&]() HWY_ATTR { dense.prepare(turns.cos(), turns.sin()); },
      rotate_heads);
  if (streams) hwy::FlushStream();
  return true;
}
#endif

template <class Codec, bool kInterleaved>
void rotate_paired(const Rotation& rotation, Index begin, Index end) {
#if HWY_TARGET != HWY_SCALAR
  if (rotate_if_dense<Codec, kInterleaved>(rotation, begin, end)) return;
#endif
  Rotator<Codec, kInterleaved>(rotation).rotate_tokens(begin, end);
}

template <class Codec>
void rotate_as(const Rotation& rotation, Index begin, Index end) {
  if (rotation.pairing == ROPECHECK_INTERLEAVED)
    return rotate_paired<Codec, true>(rotation, begin, end);
  rotate_paired<Codec, false>(rotation, begin, end);
}

void rotate_tokens(const Rotation& rotation, Index begin, Index end) {
  if (rotation.element == Element::f64) return rotate_as<NativeCodec<double>>(rotation, begin, end);
  if (rotation.element == Element::f32 || rotation.element != rotation.output_element)
    return rotate_as<NativeCodec<float>>(rotation, begin, end);
  if (rotation.element == Element::f16) return rotate_as<F16Codec>(rotation, begin, end);
  rotate_as<Bf16Codec>(rotation, begin, end);
}

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ropecheck::cpu {

HWY_EXPORT(rotate_tokens);

void rotate(const Rotation& rotation, int threads) {
  share_tokens(rotation, threads, [&](Index begin, Index end) {
    const auto best = HWY_DYNAMIC_DISPATCH(rotate_tokens);
    best(rotation, begin, end);
  });
}

}  // namespace ropecheck::cpu
#endif
