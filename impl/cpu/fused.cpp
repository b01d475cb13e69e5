#include "impl/cpu/fused.hpp"

#include <cstring>
#include <vector>

#include "impl/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl/cpu/fused.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "impl/cpu/codec-inl.hpp"
#include "impl/cpu/dense-inl.hpp"
#include "impl/cpu/normed_head-inl.hpp"
#include "impl/cpu/turns-inl.hpp"
#include "impl/cpu/walk-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ropecheck::cpu::HWY_NAMESPACE {

/// Takes each head from its input to its output and the cache. A head that is strided, or not in
/// whole vectors, goes through buffers and the same arithmetic, so its layout changes no bit.
template <class Codec, class Planes>
class FusedPass {
 public:
  explicit FusedPass(const Fused& fused)
      : fused_(fused),
        turns_(fused.rotation),
        head_(fused),
        staged_input_(head_.padded_size()),
        staged_output_(staged_input_.size()) {}

  void run(Index begin, Index end) {
    walk(
        fused_.rotation, turns_, begin, end,
        [this]() HWY_ATTR { head_.prepare(turns_.cos(), turns_.sin()); },
        [this](const Operand& operand, Index row, Index token) { run_heads(operand, row, token); });
  }

 private:
  using Stored = typename Codec::Stored;

  /// A head's channels, `step` elements apart.
  struct Channels {
    Stored* data;
    Index step;
  };

  static HWY_INLINE Channels channels_of(const View& view, Index outer, Index inner, Index head) {
    return {static_cast<Stored*>(head_of(view, sizeof(Stored), outer, inner, head)),
            view.strides[3]};
  }

  HWY_INLINE void copy(Channels from, Channels to) const {
    const Index count = fused_.rotation.head_dim;
    if (from.step == 1 && to.step == 1) {
      std::memcpy(to.data, from.data, count * sizeof(Stored));
      return;
    }
    for (Index c = 0; c < count; ++c) to.data[c * to.step] = from.data[c * from.step];
  }

  /// The head where NormedHead can read it. A staged one lasts until this is next called.
  HWY_INLINE const Stored* readable(Channels x) {
    if (head_.is_in_whole_vectors() && x.step == 1) return x.data;
    copy(x, {staged_input_.data(), 1});
    return staged_input_.data();
  }

  /// Gives where the result can be read, with adjacent channels.
  HWY_INLINE Channels transform(Channels x, float reciprocal_root, bool is_key, Channels y) {
    const bool is_direct = head_.is_in_whole_vectors() && y.step == 1;
    const Channels output = is_direct ? y : Channels{staged_output_.data(), 1};
    head_.transform(readable(x), reciprocal_root, is_key, output.data);
    if (!is_direct) copy(output, y);
    return output;
  }

  void run_heads(const Operand& operand, Index row, Index token) {
    const Fused& f = fused_;
    const bool is_key = &operand != f.rotation.operands.data();
    const Index k_heads = f.rotation.operands[1].heads;
    const Index slot =
        k_heads > 0 ? f.slots[row * f.slot_strides[0] + token * f.slot_strides[1]] : -1;
    const bool is_cached = slot >= 0 && slot < f.capacity;
    const Index block = is_cached ? slot / f.block_size : 0;
    const Index in_block = is_cached ? slot % f.block_size : 0;
    const auto input = [&](Index head)
                           HWY_ATTR { return channels_of(operand.input, row, token, head); };
    // A root is a long chain of dependent steps, so each is started one head early.
    float next_root = head_.reciprocal_root(readable(input(0)));
    for (Index head = 0; head < operand.heads; ++head) {
      const float root = next_root;
      if (head + 1 < operand.heads) next_root = head_.reciprocal_root(readable(input(head + 1)));
      const Channels result =
          transform(input(head), root, is_key, channels_of(operand.output, row, token, head));
      if (is_cached && !is_key && head < k_heads) {
        // The slots are scattered, so nothing else fetches them before k's turn comes.
        const Index bytes = f.rotation.head_dim * Index{sizeof(Stored)};
        prefetch<Access::read>(channels_of(f.v, row, token, head).data, bytes);
        for (const View* cache : {&f.k_cache, &f.v_cache})
          prefetch<Access::write>(channels_of(*cache, block, in_block, head).data, bytes);
      }
      if (!is_cached || !is_key) continue;
      copy(result, channels_of(f.k_cache, block, in_block, head));
      copy(channels_of(f.v, row, token, head), channels_of(f.v_cache, block, in_block, head));
    }
  }

  const Fused& fused_;
  Turns<float> turns_;
  NormedHead<Codec, Planes> head_;
  std::vector<Stored> staged_input_;
  std::vector<Stored> staged_output_;
};

template <class Codec, bool kInterleaved>
void run_fused_paired(const Fused& fused, Index begin, Index end) {
#if HWY_TARGET != HWY_SCALAR
  if (fused.rotation.planes % Dense<Codec, kInterleaved>::step() == 0)
    return FusedPass<Codec, Dense<Codec, kInterleaved>>(fused).run(begin, end);
#endif
  FusedPass<Codec, AnyPlanes<Codec, kInterleaved>>(fused).run(begin, end);
}

template <class Codec>
void run_fused_as(const Fused& fused, Index begin, Index end) {
  if (fused.rotation.pairing == ROPECHECK_INTERLEAVED)
    return run_fused_paired<Codec, true>(fused, begin, end);
  run_fused_paired<Codec, false>(fused, begin, end);
}

void run_fused(const Fused& fused, Index begin, Index end) {
  const Element element = fused.rotation.element;
  if (element == Element::f32) return run_fused_as<NativeCodec<float>>(fused, begin, end);
  if (element == Element::f16) return run_fused_as<F16Codec>(fused, begin, end);
  run_fused_as<Bf16Codec>(fused, begin, end);
}

}  // namespace ropecheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ropecheck::cpu {

HWY_EXPORT(run_fused);

void norm_rotate_and_cache(const Fused& fused, int threads) {
  share_tokens(fused.rotation, threads, [&](Index begin, Index end) {
    const auto best = HWY_DYNAMIC_DISPATCH(run_fused);
    best(fused, begin, end);
  });
}

}  // namespace ropecheck::cpu
#endif
