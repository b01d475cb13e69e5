#pragma once

#include "engine/accuracy/meter.hpp"
#include "engine/accuracy/plane_errors.hpp"
#include "engine/accuracy/probes.hpp"

namespace ropecheck {

/// One token's comparison with the exact rotation.
template <class Real>
class TokenMeter {
 public:
  struct Head {
    std::vector<HeadBlock<Real>> blocks;
    Real inverse_length = 0;  ///< Of the exact result, for a query or key.
  };

  explicit TokenMeter(const Spec& spec)
      : errors(blocks_for(spec.planes())),
        expected_(errors.size()),
        head_{std::vector<HeadBlock<Real>>(errors.size())},
        values_(spec.head_dim) {
    expected_.back().unused.fill(1);
    previous_key_ = first_key_ = query_ = head_;
  }

  [[gnu::always_inline]] void measure(const Chunk& chunk, Index token, double ratio) {
    RatioWatch<Real> watch{ratio};
    const Index position = chunk.start + token;
    const DType dtype = chunk.q.dtype();
    const double least = smallest_normal(dtype);
    const bool is_plain = chunk.bounds.has_plain_rotors();
    expect(chunk.bounds, position, Side::query);
    for (Index probe = 0; probe < kProbeHeads; ++probe) {
      const auto kind = static_cast<ProbeHead>(probe);
      if (kind == ProbeHead::key && chunk.key_heads > 0 && chunk.bounds.form().decays())
        expect(chunk.bounds, position, Side::key);
      gather(chunk.bounds.form(), chunk.x.dtype(), chunk.x.data(token * kProbeHeads + probe),
             &HeadBlock<Real>::x);
      gather(chunk.bounds.form(), dtype, chunk.result(token, probe), &HeadBlock<Real>::y);
      for (std::size_t block = 0; block < errors.size(); ++block) {
        is_plain
            ? add_errors<true>(expected_[block], least, head_.blocks[block], errors[block], watch)
            : add_errors<false>(expected_[block], least, head_.blocks[block], errors[block], watch);
        if (kind == ProbeHead::unit) add_polar_errors(head_.blocks[block], errors[block]);
      }
      if (kind >= ProbeHead::query) note_length();
      if (kind == ProbeHead::query) std::swap(query_, head_);
    }
    if (position == 0) first_key_ = head_;
    near_score = token == 0 ? 0 : score_error(previous_key_);
    far_score = score_error(first_key_);
    std::swap(previous_key_, head_);

    Lanes<Real> squares{};
    for (const ErrorBlock<Real>& block : errors) {
      ROPECHECK_INDEPENDENT
      for (int i = 0; i < kLanes; ++i) squares[i] = larger(squares[i], block.squared[i]);
    }
    peak = std::sqrt(static_cast<double>(std::ranges::max(squares)));
    may_exceed_ratio = std::isinf(peak) ||
                       sum_over<Real>(1, [&](std::size_t, int i) { return watch.beyond[i]; }) > 0;
  }

  /// The errors since the caller last cleared them. `peak` is the largest of them.
  std::vector<ErrorBlock<Real>> errors;
  double peak = 0;
  /// Whether an element of this token may have more than the given error/bound.
  bool may_exceed_ratio = false;
  /// Signed errors of this token's query against the key before it, and that at position 0.
  double near_score = 0;
  double far_score = 0;

 private:
  [[gnu::always_inline]] void expect(const Bounds& bounds, Index position, Side side) {
    const NormalForm& form = bounds.form();
    const auto distance = static_cast<double>(position);
    const AngleError& angles = bounds.angle_error();
    if (!turns_ || form_.length != form.length || is_far_ != angles.is_far(distance))
      follow(bounds, distance);
    const auto turns = turns_->at(position);
    const auto gain = static_cast<Real>(form.gain);
    for (std::size_t block = 0; block < expected_.size(); ++block) {
      ExpectedBlock<Real>& expected = expected_[block];
      if (bounds.has_plain_rotors()) {
        expect_plain(bounds, turns[block], gain, distance, expected);
        continue;
      }
      const int first = static_cast<int>(block) * kLanes;
      for (int i = 0; i < std::min(kLanes, form.spec.planes() - first); ++i) {
        const auto own_gain = static_cast<Real>(form.gain_at(first + i, position, side));
        expected.exact.cos[i] = own_gain * turns[block].cos[i];
        expected.exact.sin[i] = own_gain * turns[block].sin[i];
        expected.rotors.set(i, bounds.rotor<Real>(first + i, position, side));
      }
    }
  }

  [[gnu::always_inline]] static void expect_plain(const Bounds& bounds,
                                                  const TurnBlock<Real>& turns, Real gain,
                                                  double distance, ExpectedBlock<Real>& expected) {
    ROPECHECK_INDEPENDENT
    for (int i = 0; i < kLanes; ++i) {
      const Turn<Real> turn{gain * turns.cos[i], gain * turns.sin[i]};
      expected.rotors.set(i, bounds.plain_rotor(turn, distance * expected.slope[i] +
                                                          bounds.angle_error().constant()));
    }
  }

  void follow(const Bounds& bounds, double distance) {
    form_ = bounds.form();
    is_far_ = bounds.angle_error().is_far(distance);
    turns_.emplace(form_);
    for (int i = 0; i < form_.spec.planes(); ++i) {
      expected_[i / kLanes].unused[i % kLanes] = 0;
      expected_[i / kLanes].slope[i % kLanes] = bounds.angle_error().slope(i, distance);
    }
  }

  template <class Stored>
  [[gnu::always_inline]] static void copy_lanes(const Stored* head, const Plane& first,
                                                PairBlock<Real>& pairs) {
    const Stored* firsts = head + first.first;
    const Stored* seconds = head + first.second;
    ROPECHECK_INDEPENDENT
    for (int i = 0; i < kLanes; ++i) {
      pairs.first[i] = firsts[i];
      pairs.second[i] = seconds[i];
    }
  }

  [[gnu::always_inline]] void gather(const NormalForm& form, DType dtype, const std::byte* head,
                                     PairBlock<Real> HeadBlock<Real>::*part) {
    const bool is_direct =
        dtype == DType::f32 && form.has_adjacent_planes && form.planes.size() % kLanes == 0;
    if (!is_direct) load_all(dtype, head, values_);
    for (std::size_t first = 0; first < form.planes.size(); first += kLanes) {
      PairBlock<Real>& pairs = head_.blocks[first / kLanes].*part;
      const Plane* planes = &form.planes[first];
      if (is_direct) {
        copy_lanes(reinterpret_cast<const float*>(head), *planes, pairs);
        continue;
      }
      const std::size_t count = std::min<std::size_t>(kLanes, form.planes.size() - first);
      if (count == kLanes && form.has_adjacent_planes) {
        copy_lanes(values_.data(), *planes, pairs);
        continue;
      }
      for (std::size_t i = 0; i < count; ++i) {
        pairs.first[i] = values_[planes[i].first];
        pairs.second[i] = values_[planes[i].second];
      }
    }
  }

  [[gnu::always_inline]] static Real dot(Pair<Real> a, Pair<Real> b) {
    return a.first * b.first + a.second * b.second;
  }

  [[gnu::always_inline]] void note_length() {
    const auto& blocks = head_.blocks;
    head_.inverse_length =
        1 / std::sqrt(sum_over<Real>(blocks.size(), [&](std::size_t block, int i) {
          return dot(blocks[block].exact[i], blocks[block].exact[i]);
        }));
  }

  [[gnu::always_inline]] double score_error(const Head& key) const {
    const Real error = sum_over<Real>(key.blocks.size(), [&](std::size_t block, int i) {
      const HeadBlock<Real>& q = query_.blocks[block];
      const HeadBlock<Real>& k = key.blocks[block];
      return dot(q.y[i], k.y[i]) - dot(q.exact[i], k.exact[i]);
    });
    return static_cast<double>(error * query_.inverse_length * key.inverse_length);
  }

  NormalForm form_;
  bool is_far_ = false;
  std::optional<TurnBlocks<Real>> turns_;
  std::vector<ExpectedBlock<Real>> expected_;
  Head head_, query_, previous_key_, first_key_;
  std::vector<double> values_;
};

}  // namespace ropecheck
