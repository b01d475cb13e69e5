#include <cmath>
#include "harness/kinds/stored_tokens.hpp"
#include "properties/support/expect.hpp"

namespace ropecheck {
namespace {

class CacheModel {
 public:
  CacheModel(Session& session, const Call& first)
      : session_(session),
        keys_(first.dtype, {first.batch, 0, first.k_heads, session.spec().head_dim}),
        values_(keys_),
        last_(keys_),
        positions_(DType::f64, {first.batch, 0, session.spec().axis_count(), 1}),
        returned_(keys_) {}

  void append(const Call& call) {
    const Spec& spec = session_.spec();
    Tensor x = make_input(spec, call);
    Tensor v = make_values(spec, call);
    const Call fresh{.positions = call.positions_after(length())};
    Output output = session_.run(call, x, v, Audit::on);
    drop(call);
    const Index stored = length();
    add_positions(call, fresh.positions);
    for (Tensor* tensor : {&x, &v, &output.q}) blank_left_padding(call, fresh.positions, *tensor);
    for (Tensor* tensor : {&output.k, &output.v}) blank_left_padding(call, positions(0), *tensor);
    if (output.length != session_.length()) {
      session_.follow(output.length);
      kept_ = stored;
      returned_ = returned_.take(Dimension::tokens, {});
    }
    if (!keeps_old_keys(output.k)) {
      // Redone keys are judged under the new rotation, as if turned back and forth.
      for (Index token = 0; token < kept_; ++token)
        add_move(token, 2 * farthest_position(token), call.dtype);
      kept_ = 0;
      returned_ = returned_.take(Dimension::tokens, {});
    }
    last_ = output.k;
    const Tensor q = take(x, Dimension::heads, index_range(0, call.q_heads));
    const Tensor k = take(x, Dimension::heads, index_range(call.q_heads, x.shape().heads));
    keys_ = concatenate(keys_, k, Dimension::tokens);
    values_ = concatenate(values_, v, Dimension::tokens);
    moves_.resize(keys_.shape().tokens);

    expect_exact(session_, fresh, q, output.q, "new queries continue from the cache's length");
    check_keys(judged_part(output.k));
    constexpr std::string_view kUnrotated = "a cache keeps the unrotated channels";
    expect_bits(session_.coverage(), output.q, q, spec.unrotated(), "q", kUnrotated);
    expect_bits(session_.coverage(), output.k, keys_, spec.unrotated(), "k", kUnrotated);
    expect_bits(session_.coverage(), output.v, values_, {0, spec.head_dim}, "v",
                "a cache returns its values as they were");
  }

  void remove(const Call& call) {
    session_.run(call, {}, Audit::on);
    drop(call);
    // The key was first rotated `count` further out, and is now rotated back by as much.
    for (Index token = call.keep; token < length() && call.operation == Operation::shift; ++token) {
      add_move(token, 2 * call.count, call.dtype);
      for (Index row = 0; row < positions_.shape().batch; ++row)
        positions_.set(row * length() + token, 0, static_cast<double>(token));
    }
  }

  /// Sends all the keys again, in one append to a new cache.
  void compare_with_prefill(Call call) {
    if (any_moved() || returned_.shape().tokens != length()) return;
    call.operation = Operation::rotate;
    call.tokens = length();
    call.q_heads = call.k_heads;
    call.positions = positions(0);
    call.left_padding.clear();
    call.sliding_window = 0;
    if (!session_.accepts(call)) return;
    const Output output = session_.run(call, concatenate(keys_, keys_, Dimension::heads));
    if (output.length != session_.length()) return;
    expect_same(session_, returned_,
                bounded_result(session_, BoundedTensor(keys_), output.k, judged_call(call)),
                "keys appended piece by piece equal those of one prefill");
  }

  void run(const Case& c) {
    for (const Call& call : c.calls) call.carries_data() ? append(call) : remove(call);
  }

  Index length() const { return values_.shape().tokens; }
  bool has_a_gap() const { return has_a_gap_; }
  const BoundedTensor& returned_keys() const { return returned_; }

 private:
  /// Forgets the tokens that the call removes.
  void drop(const Call& call) {
    const Removal removal = removal_of(call, length());
    if (removal.count == 0) return;
    has_a_gap_ |= leaves_a_gap(call, length());
    for (Tensor* tensor : {&keys_, &values_, &last_, &positions_}) remove_from(*tensor, removal);
    remove_from(moves_, removal);
    returned_ =
        returned_.take(Dimension::tokens,
                       index_range(0, std::min(removal.begin - kept_, returned_.shape().tokens)));
    kept_ -= std::clamp<Index>(kept_ - removal.begin, 0, removal.count);
  }

  void add_positions(const Call& call, std::span<const Index> positions) {
    const Index axes = positions_.shape().heads;
    const Index tokens = call.batch * call.tokens;
    Tensor added(DType::f64, {call.batch, call.tokens, axes, 1});
    for (Index i = 0; i < std::ssize(positions); ++i)
      added.set(i % tokens * axes + i / tokens, 0, static_cast<double>(positions[i]));
    positions_ = concatenate(positions_, added, Dimension::tokens);
  }

  /// [axes, batch, tokens], from this slot on.
  std::vector<Index> positions(Index first) const {
    const auto [batch, tokens, axes, one] = positions_.shape();
    std::vector<Index> all;
    for (Index row = 0; row < axes * batch; ++row) {
      for (Index token = first; token < tokens; ++token)
        all.push_back(static_cast<Index>(
            positions_.at((row % batch * tokens + token) * axes + row / batch, 0)));
    }
    return all;
  }

  /// In any row, and on any axis.
  Index farthest_position(Index token) const {
    const auto [batch, tokens, axes, one] = positions_.shape();
    double farthest = 0;
    for (Index i = 0; i < batch * axes; ++i)
      farthest = std::max(
          farthest, std::fabs(positions_.at((i / axes * tokens + token) * axes + i % axes, 0)));
    return static_cast<Index>(farthest);
  }

  /// When the length changes the rotation, a cache may keep its keys or redo them: neither is
  /// exact.
  bool keeps_old_keys(const Tensor& keys) const {
    const Index heads = keys.shape().heads;
    for (Index row = 0; row < keys.shape().batch; ++row) {
      const Index now = row * keys.shape().tokens * heads;
      const Index before = row * last_.shape().tokens * heads;
      for (Index i = 0; i < kept_ * heads * keys.shape().channels; ++i) {
        if (!same_bits(keys.at(now, i), last_.at(before, i))) return false;
      }
    }
    return true;
  }

  void add_move(Index token, Index distance, DType dtype) {
    const Bounds& bounds = session_.bounds(dtype);
    const Rounding noise = bounds.plane_noise(token, Side::key);
    RotationHistory& move = moves_[token];
    for (double& along_an_axis : move.distances) along_an_axis += static_cast<double>(distance);
    ++move.rotations;
    // With a gain in its table, the kernel must divide that out again.
    move.noise = move.noise.then(bounds.oracle().has_gain() ? noise.then(noise) : noise);
  }

  Tensor judged_part(const Tensor& keys) const {
    return take(keys, Dimension::tokens, index_range(kept_, length()));
  }

  bool any_moved() const {
    return std::ranges::any_of(moves_,
                               [](const RotationHistory& move) { return move.rotations > 0; });
  }

  void check_keys(const Tensor& returned) {
    const Tensor keys = judged_part(keys_);
    const Shape shape = keys.shape();
    const Call as_keys{.q_heads = 0, .k_heads = shape.heads, .positions = positions(kept_)};
    const BoundedTensor unrotated(keys);
    BoundedTensor moved = unrotated;
    for (Index vector = 0; vector < shape.vectors(); ++vector) {
      RotationHistory history = moves_[kept_ + vector / shape.heads % shape.tokens];
      history.exclusion = unrotated.history(vector).exclusion;
      moved.set_history(vector, history);
    }
    const BoundedTensor now = bounded_result(session_, moved, returned, judged_call(as_keys));
    expect_same(session_, now.take(Dimension::tokens, index_range(0, returned_.shape().tokens)),
                returned_, "stored keys keep their first rotation");
    if (any_moved()) {
      expect_agreement(session_, now,
                       rotate_exactly(session_.oracle(), unrotated, as_keys.positions),
                       "a key re-rotated by a shift equals that key rotated afresh");
    } else {
      expect_exact(session_, as_keys, keys, returned,
                   "each cached key is rotated by its own position");
    }
    returned_ = now;
  }

  Session& session_;
  Tensor keys_;  ///< Unrotated.
  Tensor values_;
  Tensor last_;       ///< The keys as they were last returned.
  Tensor positions_;  ///< [batch, tokens, axes].
  bool has_a_gap_ = false;
  Index kept_ = 0;  ///< Leading tokens that have kept the rotation of another length.
  std::vector<RotationHistory>
      moves_;               ///< For each token: what shifts have added to its first rotation.
  BoundedTensor returned_;  ///< The keys after those that have not moved since they were last seen.
};

}  // namespace

void check_cache_script(Session& session, const Case& c) {
  CacheModel model(session, c.calls.front());
  model.run(c);
  model.compare_with_prefill(c.calls.front());
}

void check_cache_reuse(Session& session, const Case& c) {
  session.hold_results();
  CacheModel model(session, c.calls.front());
  model.run(c);
  const BoundedTensor keys = model.returned_keys();
  const Index length = session.length();
  const auto expect_the_same_again = [&](CacheModel& again, std::string_view claim) {
    again.run(c);
    // A schedule that remembers its longest call may now follow another rotation.
    if (session.length() == length && again.returned_keys().shape() == keys.shape())
      expect_same(session, again.returned_keys(), keys, claim);
  };
  const Call emptying{.operation = Operation::truncate, .dtype = c.calls.front().dtype};
  if (session.accepts(emptying) && !model.has_a_gap()) {
    model.remove(emptying);
    expect_the_same_again(model, "an emptied cache gives what a new one gives");
  }
  session.close();
  CacheModel next(session, c.calls.front());
  expect_the_same_again(next, "a cache gives the same keys after another has been used");
}

}  // namespace ropecheck
