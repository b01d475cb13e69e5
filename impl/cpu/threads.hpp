// Divides a call's tokens among threads.
#pragma once

#include <functional>

#include "impl/cpu/rope.hpp"

namespace ropecheck::cpu {

/// Tokens count through the whole batch.
using TokenWork = std::function<void(Index begin, Index end)>;

/// Calls `work` on parts that cover all the tokens, on up to `threads` threads.
void share_tokens(const Rotation& rotation, int threads, const TokenWork& work);

}  // namespace ropecheck::cpu
