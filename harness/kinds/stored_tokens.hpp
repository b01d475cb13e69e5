// What a call does to the tokens that an instance holds, of which there are `stored` before it.
#pragma once

#include "harness/cases/case.hpp"

namespace ropecheck {

/// `count` tokens from `begin` on. The later ones move down by as many.
struct Removal {
  Index begin = 0;
  Index count = 0;
};

/// An append removes tokens before it adds its own.
inline Removal removal_of(const Call& call, Index stored) {
  if (call.operation == Operation::truncate) return {call.keep, stored - call.keep};
  if (!call.carries_data()) return {call.keep, call.count};
  return {0, call.sliding_window == 0 ? 0 : std::max<Index>(stored + 1 - call.sliding_window, 0)};
}

/// The earlier tokens that are left.
inline Index kept_by(const Call& call, Index stored) {
  return stored - removal_of(call, stored).count;
}

inline Index stored_after(const Call& call, Index stored) {
  return kept_by(call, stored) + (call.operation == Operation::append ? call.tokens : 0);
}

/// Whether positions go on after what it removes, as if the tokens were still there.
inline bool leaves_a_gap(const Call& call, Index stored) {
  return (call.operation == Operation::evict || call.operation == Operation::append) &&
         removal_of(call, stored).count > 0;
}

inline Index left_padding_of(const Call& call, Index row) {
  return row < std::ssize(call.left_padding) ? call.left_padding[row] : 0;
}

/// Fills the tokens of left padding with NaN, so that nothing is asked of them.
inline void blank_left_padding(const Call& call, std::span<const Index> positions, Tensor& tensor) {
  for (Index token = 0; token < tensor.shape().all_tokens() && !call.left_padding.empty();
       ++token) {
    if (positions[token] < 0) blank_token(tensor, token);
  }
}

/// Drops the removed tokens from a list with one item for each token.
template <class Item>
void remove_from(std::vector<Item>& tokens, Removal removal) {
  tokens.erase(tokens.begin() + removal.begin, tokens.begin() + removal.begin + removal.count);
}

inline void remove_from(Tensor& tensor, Removal removal) {
  std::vector<Index> rest = index_range(0, tensor.shape().tokens);
  remove_from(rest, removal);
  tensor = take(tensor, Dimension::tokens, rest);
}

}  // namespace ropecheck
