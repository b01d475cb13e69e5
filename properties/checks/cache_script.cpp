#include "properties/checks/cache_script.hpp"

#include "properties/checks/expect.hpp"

namespace ropecheck {
namespace {

class CacheModel {
 public:
  CacheModel(Session& session, const Call& first)
      : session_(session),
        keys_(first.dtype, {first.batch, 0, first.k_heads, session.spec().head_dim}),
        values_(keys_),
        returned_(keys_) {}

  void append(const Call& call) {
    const Spec& spec = session_.spec();
    const Tensor x = make_input(spec, call);
    const Index stored = length();
    const Output output = session_.run_on_cache(call, x, stored);
    if (output.length != session_.length()) {
      // Whether a cache then keeps or redoes its keys is its own choice, as neither is exact.
      ++session_.tally().unrelated_calls;
      session_.follow(output.length);
      drop_keys(0, keys_.shape().tokens);
    }
    const Tensor q = take(x, Axis::heads, index_range(0, call.q_heads));
    const Tensor k = take(x, Axis::heads, index_range(call.q_heads, x.shape().heads));
    keys_ = concatenate(keys_, k, Axis::tokens);
    values_ = concatenate(values_, make_values(spec, call), Axis::tokens);
    moves_.resize(keys_.shape().tokens);

    const Call fresh{.positions = consecutive_positions(call.batch, call.tokens, stored)};
    expect_exact(session_, fresh, q, output.q, "new queries continue from the cache's length");
    const Tensor returned = take(output.k, Axis::tokens, index_range(unjudged(), length()));
    check_keys(returned);
    constexpr std::string_view kUnrotated = "a cache keeps the unrotated channels";
    expect_bits(session_, output.q, q, spec.unrotated(), "q", kUnrotated);
    expect_bits(session_, returned, keys_, spec.unrotated(), "k", kUnrotated);
    expect_bits(session_, output.v, values_, {0, spec.head_dim}, "v",
                "a cache returns its values as they were");
  }

  /// Drops `count` tokens after the first `keep`, and moves the rest down.
  void remove(const Call& call, Index count) {
    session_.run_on_cache(call, {}, length());
    const Index first = std::max<Index>(call.keep - unjudged(), 0);
    drop_keys(first, call.keep + count - unjudged());
    values_ = take(values_, Axis::tokens, all_but(length(), call.keep, call.keep + count));

    const Bounds& bounds = session_.bounds(call.dtype);
    // With a gain in its table, the kernel must divide that out again.
    const Rounding noise = bounds.plane_noise();
    for (auto move = moves_.begin() + first; move != moves_.end(); ++move) {
      // The key was first rotated `count` further out, and is now rotated back by as much.
      move->distances[0] += 2 * static_cast<double>(count);
      ++move->rotations;
      move->noise = move->noise.then(bounds.oracle().has_gain() ? noise.then(noise) : noise);
    }
  }

  /// The same keys in one append to a new cache.
  void compare_with_prefill(Call call) {
    if (any_moved() || returned_.shape().tokens != length()) return;
    call.operation = Operation::rotate;
    call.tokens = length();
    call.q_heads = call.k_heads;
    call.positions = positions();
    const Output output = session_.run(call, concatenate(keys_, keys_, Axis::heads));
    if (output.length != session_.length()) return;
    expect_same(session_, returned_,
                estimate_of(session_, Estimate(keys_), output.k, asked_of(call)),
                "keys appended piece by piece equal those of one prefill");
  }

  Index length() const { return values_.shape().tokens; }

 private:
  static std::vector<Index> all_but(Index size, Index begin, Index end) {
    std::vector<Index> kept = index_range(0, size);
    kept.erase(kept.begin() + begin, kept.begin() + end);
    return kept;
  }

  /// The leading tokens, whose keys were stored under the rotation of another length.
  Index unjudged() const { return length() - keys_.shape().tokens; }

  void drop_keys(Index begin, Index end) {
    keys_ = take(keys_, Axis::tokens, all_but(keys_.shape().tokens, begin, end));
    moves_.erase(moves_.begin() + begin, moves_.begin() + end);
    returned_ =
        returned_.take(Axis::tokens, index_range(0, std::min(begin, returned_.shape().tokens)));
  }

  std::vector<Index> positions() const {
    return consecutive_positions(keys_.shape().batch, keys_.shape().tokens, unjudged());
  }

  bool any_moved() const {
    return std::ranges::any_of(moves_, [](const Travel& move) { return move.rotations > 0; });
  }

  void check_keys(const Tensor& returned) {
    const Shape shape = keys_.shape();
    const Call as_keys{.q_heads = 0, .k_heads = shape.heads, .positions = positions()};
    const Estimate unrotated(keys_);
    Estimate moved = unrotated;
    for (Index vector = 0; vector < shape.vectors(); ++vector) {
      Travel travel = moves_[vector / shape.heads % shape.tokens];
      travel.doubt = unrotated.travel(vector).doubt;
      moved.set_travel(vector, travel);
    }
    const Estimate now = estimate_of(session_, moved, returned, asked_of(as_keys));
    expect_same(session_, now.take(Axis::tokens, index_range(0, returned_.shape().tokens)),
                returned_, "stored keys keep their first rotation");
    if (any_moved()) {
      expect_agreement(session_, now,
                       rotate_exactly(session_.oracle(), unrotated, as_keys.positions),
                       "a key re-rotated by a shift equals that key rotated afresh");
    } else {
      expect_exact(session_, as_keys, keys_, returned,
                   "each cached key is rotated by its place in the cache");
    }
    returned_ = now;
  }

  Session& session_;
  Tensor keys_;  ///< Unrotated, and only those that are judged.
  Tensor values_;
  std::vector<Travel> moves_;  ///< For each token: what shifts have added to its first rotation.
  Estimate returned_;          ///< The leading keys that have not moved since they were last seen.
};

}  // namespace

void check_cache_script(Session& session, const Case& c) {
  CacheModel model(session, c.calls.front());
  for (const Call& call : c.calls) {
    if (call.operation == Operation::append) {
      model.append(call);
    } else {
      model.remove(call,
                   call.operation == Operation::shift ? call.count : model.length() - call.keep);
    }
  }
  model.compare_with_prefill(c.calls.front());
}

}  // namespace ropecheck
