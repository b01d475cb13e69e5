#include "impl/cpu/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace ropecheck::cpu {
namespace {

/// Less than this does not repay waking a thread.
constexpr Index kElementsPerThread = Index{1} << 18;
/// Threads take parts as they become free, so that one which wakes late delays nobody.
constexpr Index kElementsPerPart = Index{1} << 17;

/// Threads that sleep between calls: starting one can take as long as its share of the work.
class Helpers {
 public:
  bool belong_to_this_process() const { return process_ == getpid(); }

  /// Runs `task` here, and on up to `count` helpers if they wake before it ends.
  void run(Index count, const std::function<void()>& task) {
    while (std::ssize(threads_) < count)
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    task_ = &task;
    std::fegetenv(&environment_);
    want(count);
    wake_.notify_all();
    task();
    want(0);
    while (busy_ > 0) std::this_thread::yield();
  }

 private:
  void want(Index count) {
    const std::lock_guard lock(mutex_);
    wanted_ = count;
  }

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return wanted_ > 0; })) {
      --wanted_;
      ++busy_;
      lock.unlock();
      std::fesetenv(&environment_);
      (*task_)();
      --busy_;
      lock.lock();
    }
  }

  pid_t process_ = getpid();
  const std::function<void()>* task_ = nullptr;
  std::fenv_t environment_{};  ///< The caller's, so that all threads round alike.
  std::mutex mutex_;
  std::condition_variable_any wake_;
  Index wanted_ = 0;
  std::atomic<int> busy_ = 0;
  std::vector<std::jthread> threads_;
};

/// A forked child has none of the threads, so it can neither use nor join them.
struct DeleteUnlessInherited {
  void operator()(Helpers* helpers) const {
    if (helpers->belong_to_this_process()) delete helpers;
  }
};

Helpers& helpers_of_this_thread() {
  thread_local std::unique_ptr<Helpers, DeleteUnlessInherited> helpers;
  if (!helpers || !helpers->belong_to_this_process()) helpers.reset(new Helpers);
  return *helpers;
}

}  // namespace

void share_tokens(const Rotation& rotation, int threads, const TokenWork& work) {
  const Index tokens = rotation.batch * rotation.tokens;
  if (tokens == 0) return;
  const Index heads = rotation.operands[0].heads + rotation.operands[1].heads;
  const Index elements = tokens * heads * rotation.head_dim;
  const Index workers = std::min({elements / kElementsPerThread, tokens, Index{threads}});
  if (workers <= 1) return work(0, tokens);

  const Index step = std::max<Index>(tokens / (elements / kElementsPerPart), 1);
  std::atomic<Index> next = 0;
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  helpers_of_this_thread().run(workers - 1, [&] {
    try {
      for (Index begin = 0; (begin = next.fetch_add(step)) < tokens;)
        work(begin, std::min(begin + step, tokens));
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ropecheck::cpu
