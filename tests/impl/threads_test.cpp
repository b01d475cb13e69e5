#include "impl/cpu/threads.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <thread>
#include <vector>

namespace ropecheck {
namespace {

cpu::Rotation large_rotation() {
  cpu::Rotation rotation{.batch = 3, .tokens = 333, .head_dim = 128};
  rotation.operands[0].heads = 32;
  return rotation;
}

/// Ends only if a helper takes part.
void on_a_helper(const std::function<void()>& action) {
  std::atomic_flag has_helped;
  cpu::share_tokens(large_rotation(), 2, [&, caller = std::this_thread::get_id()](auto, auto) {
    if (std::this_thread::get_id() == caller) return has_helped.wait(false);
    if (has_helped.test_and_set()) return;
    has_helped.notify_all();
    action();
  });
}

bool visits_each_token_once(int threads) {
  std::vector<int> visits(999);
  cpu::share_tokens(large_rotation(), threads, [&](auto begin, auto end) {
    for (; begin < end; ++begin) ++visits.at(begin);
  });
  return std::ranges::count(visits, 1) == 999;
}

TEST(Threads, VisitEachTokenOnceForCallersAtTheSameTime) {
  const auto repeat = [] {
    for (int call = 0; call < 500; ++call) EXPECT_TRUE(visits_each_token_once(1 + call % 5));
  };
  const std::jthread other(repeat);
  repeat();
}

TEST(Threads, RoundAsTheCallerDoesNow) {
  for (const int mode : {FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    on_a_helper([mode] { EXPECT_EQ(std::fegetround(), mode); });
  }
}

TEST(Threads, HandAnExceptionToTheCaller) {
  EXPECT_THROW(on_a_helper([] { throw std::bad_alloc(); }), std::bad_alloc);
}

TEST(Threads, HelpAForkedChildWhichCanThenExit) {
  on_a_helper([] {});
  EXPECT_EXIT((on_a_helper([] {}), std::exit(0)), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace ropecheck
