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
    const Tensor x = make_input(session_.spec(), call);
    const Index stored = length();
    const Output output = session_.run_on_cache(call, x, stored);
    const Tensor q = take(x, Axis::heads, index_range(0, call.q_heads));
    const Tensor k = take(x, Axis::heads, index_range(call.q_heads, x.shape().heads));
    keys_ = concatenate(keys_, k, Axis::tokens);
    values_ = concatenate(values_, make_values(session_.spec(), call), Axis::tokens);
    moves_.resize(length());

    const Call fresh{.positions = consecutive_positions(call.batch, call.tokens, stored)};
    expect_exact(session_, fresh, q, output.q, "new queries continue from the cache's length");
    check_keys(output.k);
    constexpr std::string_view kUnrotated = "a cache keeps the unrotated channels";
    expect_bits(session_, output.q, q, session_.spec().rotary_dim, "q", kUnrotated);
    expect_bits(session_, output.k, keys_, session_.spec().rotary_dim, "k", kUnrotated);
    expect_bits(session_, output.v, values_, 0, "v", "a cache returns its values as they were");
  }

  /// Drops `count` tokens after the first `keep`, and moves the rest down.
  void remove(const Call& call, Index count) {
    session_.run_on_cache(call, {}, length());
    std::vector<Index> kept = index_range(0, length());
    kept.erase(kept.begin() + call.keep, kept.begin() + call.keep + count);
    keys_ = take(keys_, Axis::tokens, kept);
    values_ = take(values_, Axis::tokens, kept);
    returned_ =
        returned_.take(Axis::tokens, index_range(0, std::min(call.keep, returned_.shape().tokens)));
    moves_.erase(moves_.begin() + call.keep, moves_.begin() + call.keep + count);
    for (Index token = call.keep; token < length(); ++token) {
      // The key was first rotated `count` further out, and is now rotated back by as much.
      moves_[token].distance += 2 * static_cast<double>(count);
      ++moves_[token].rotations;
    }
  }

  /// The same keys in one append to a new cache.
  void compare_with_prefill(Call call) {
    if (any_moved() || returned_.shape().tokens != length()) return;
    call.operation = Operation::rotate;
    call.tokens = length();
    call.q_heads = call.k_heads;
    call.positions = positions();
    const Tensor keys = session_.run(call, concatenate(keys_, keys_, Axis::heads)).k;
    expect_same(session_, returned_, estimate_of(session_, Estimate(keys_), keys, call.positions),
                "keys appended piece by piece equal those of one prefill");
  }

  Index length() const { return keys_.shape().tokens; }

 private:
  std::vector<Index> positions() const {
    return consecutive_positions(keys_.shape().batch, length(), 0);
  }

  bool any_moved() const {
    return std::ranges::any_of(moves_, [](const Travel& move) { return move.rotations > 0; });
  }

  void check_keys(const Tensor& returned) {
    const Estimate unrotated(keys_);
    Estimate moved = unrotated;
    for (Index vector = 0; vector < keys_.shape().vectors(); ++vector) {
      Travel travel = moves_[vector / keys_.shape().heads % length()];
      travel.unsure = unrotated.travel(vector).unsure;
      moved.set_travel(vector, travel);
    }
    const Estimate now = estimate_of(session_, moved, returned, positions());
    expect_same(session_, now.take(Axis::tokens, index_range(0, returned_.shape().tokens)),
                returned_, "stored keys keep their first rotation");
    if (any_moved()) {
      expect_agreement(session_, now, rotate_exactly(session_.oracle(), unrotated, positions()),
                       "a key re-rotated by a shift equals that key rotated afresh");
    } else {
      expect_exact(session_, {.positions = positions()}, keys_, returned,
                   "each cached key is rotated by its place in the cache");
    }
    returned_ = now;
  }

  Session& session_;
  Tensor keys_;  ///< Unrotated.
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
