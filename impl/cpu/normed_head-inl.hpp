// Norms and rotates one head, in f32 from its load to its store.
#if defined(ROPECHECK_CPU_NORMED_HEAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROPECHECK_CPU_NORMED_HEAD_INL
#undef ROPECHECK_CPU_NORMED_HEAD_INL
#else
#define ROPECHECK_CPU_NORMED_HEAD_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "impl/cpu/codec-inl.hpp"
#include "impl/cpu/convert.hpp"
#include "impl/cpu/fused.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline Index float_lanes() { return static_cast<Index>(hn::Lanes(hn::ScalableTag<float>())); }

/// Multiplies a vector by the head's reciprocal root, and by the factors that begin at `place`.
struct Norming {
  float reciprocal_root;
  const float* factors;

  template <class Vector>
  HWY_INLINE Vector operator()(Vector x, Index place) const {
    const hn::ScalableTag<float> reals;
    return hn::Mul(hn::Mul(x, hn::Set(reals, reciprocal_root)), hn::LoadU(reals, factors + place));
  }
  HWY_INLINE Norming from(Index place) const { return {reciprocal_root, factors + place}; }
};

/// Stands in for Dense at any number of planes. Its last vector may read and write past them.
template <class Codec, bool kInterleaved>
class AnyPlanes {
 public:
  using Stored = typename Codec::Stored;

  explicit AnyPlanes(Index planes) : planes_(planes) {}

  void prepare(const float* cos, const float* sin) {
    cos_ = cos;
    sin_ = sin;
  }

  /// The planes' first channels, and then their second ones.
  void arrange(float* by_channel) const {
    const std::vector<float> given(by_channel, by_channel + 2 * planes_);
    for (Index c = 0; c < 2 * planes_ && kInterleaved; ++c)
      by_channel[c / 2 + c % 2 * planes_] = given[c];
  }

  /// The last vector goes first: what its first half spills into the second is then overwritten.
  HWY_INLINE void rotate_scaled(const Stored* x, Stored* y, Norming norming) const {
    const Index planes = planes_;
    for (Index i = (planes - 1) / float_lanes() * float_lanes(); i >= 0; i -= float_lanes()) {
      const Index channel = kInterleaved ? 2 * i : i;
      rotate_vector<Codec, kInterleaved>(x + channel, y + channel, planes, cos_ + i, sin_ + i,
                                         norming.from(i));
    }
  }

 private:
  Index planes_;
  const float* cos_ = nullptr;
  const float* sin_ = nullptr;
};

/// `Planes` is Dense or AnyPlanes.
template <class Codec, class Planes>
class NormedHead {
 public:
  using Stored = typename Codec::Stored;

  explicit NormedHead(const Fused& fused)
      : head_dim_(fused.rotation.head_dim),
        first_(fused.rotation.first_channel),
        past_rotated_(first_ + 2 * fused.rotation.planes),
        is_in_whole_vectors_((head_dim_ | first_ | fused.rotation.planes) % float_lanes() == 0),
        eps_(fused.eps),
        planes_(fused.rotation.planes),
        factors_{factors_of(fused, fused.weights[0]), factors_of(fused, fused.weights[1])} {}

  /// A head, and room for the last vector of planes to pass its end.
  Index padded_size() const { return head_dim_ + 2 * float_lanes(); }

  /// If not, inputs and outputs must be apart and have padded_size(), with zeros after an input.
  bool is_in_whole_vectors() const { return is_in_whole_vectors_; }

  HWY_INLINE void prepare(const float* cos, const float* sin) { planes_.prepare(cos, sin); }

  /// 1 / sqrt(mean square + eps). Here and below, channels are adjacent.
  HWY_INLINE float reciprocal_root(const Stored* x) const {
    auto squares = hn::Zero(Reals());
    for (Index c = 0; c < head_dim_; c += float_lanes()) {
      const auto value = Codec::widen(hn::LoadU(Storeds(), x + c));
      squares = hn::MulAdd(value, value, squares);
    }
    const float sum = hn::GetLane(hn::SumOfLanes(Reals(), squares));
    return 1 / std::sqrt(sum / static_cast<float>(head_dim_) + eps_);
  }

  /// A partial vector spills into the channels after it, so those are written later.
  HWY_INLINE void transform(const Stored* x, float reciprocal_root, bool is_key, Stored* y) const {
    const Norming norming{reciprocal_root, factors_[is_key ? 1 : 0].data()};
    norm_unrotated(x, y, 0, first_, norming);
    planes_.rotate_scaled(x + first_, y + first_, norming.from(first_));
    norm_unrotated(x, y, past_rotated_, head_dim_, norming);
  }

 private:
  using Reals = typename Codec::Reals;
  using Storeds = typename Codec::Storeds;

  /// weight_bias + weight, with the rotated channels arranged. A side with no heads has no weight.
  std::vector<float> factors_of(const Fused& fused, const void* weight) const {
    if (weight == nullptr) return {};
    std::vector<float> factors(padded_size());
    widen(fused.rotation.element, weight, 1, std::span(factors).first(head_dim_));
    for (float& factor : factors) factor += fused.weight_bias;
    planes_.arrange(factors.data() + first_);
    return factors;
  }

  static HWY_INLINE void norm_unrotated(const Stored* x, Stored* y, Index begin, Index end,
                                        Norming norming) {
    for (Index c = begin; c < end; c += float_lanes()) {
      const auto normed = norming(Codec::widen(hn::LoadU(Storeds(), x + c)), c);
      hn::StoreU(Codec::narrow(normed), Storeds(), y + c);
    }
  }

  Index head_dim_;
  Index first_;
  Index past_rotated_;
  bool is_in_whole_vectors_;
  float eps_;
  Planes planes_;
  std::array<std::vector<float>, 2> factors_;  ///< q's and k's.
};

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
