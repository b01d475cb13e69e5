// Divides a call's tokens among threads.
#pragma once

#include <algorithm>
#include <thread>
#include <vector>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {

/// Calls `work(begin, end)` on up to `threads` threads. Tokens count through the whole batch.
template <class Work>
void share_tokens(const Rotation& rotation, int threads, Work work) {
  // Less than this does not repay starting a thread.
  constexpr Index kElementsPerThread = Index{1} << 18;
  const Index tokens = rotation.batch * rotation.tokens;
  if (tokens == 0) return;
  const Index heads = rotation.operands[0].heads + rotation.operands[1].heads;
  const Index worthwhile = tokens * heads * rotation.head_dim / kElementsPerThread;
  const Index parts = std::max<Index>(std::min({worthwhile, tokens, Index{threads}}), 1);

  const auto do_part = [&](Index part) {
    work(tokens * part / parts, tokens * (part + 1) / parts);
  };
  std::vector<std::jthread> helpers;
  for (Index part = 1; part < parts; ++part) helpers.emplace_back(do_part, part);
  do_part(0);
}

}  // namespace ropecheck::cpu
