#include "harness/instance.hpp"

#include <fmt/core.h>

#include "harness/memory/sanitizer.hpp"

namespace ropecheck {
namespace {

Failure failure_of(Trap trap, const std::string& detail) {
  constexpr auto kClaims = name_list("nothing outside a tensor is touched", kClaimAligned,
                                     kClaimSharedWritten, kClaimNoRace, "every loop ends");
  return {trap == Trap::endless ? FailureKind::hang : FailureKind::memory,
          std::string(kClaims.at(static_cast<std::size_t>(trap))), detail};
}

}  // namespace

Failure failure_of(const Reply& reply, const GuardedBuffers* buffers, Seconds timeout) {
  if (reply.answer == Answer::trapped) return failure_of(reply.trap, reply.message);
  Failure failure{FailureKind::crash, "the call returns", "the kernel " + reply.message};
  if (reply.answer == Answer::error) {
    failure = {FailureKind::error, "a valid call succeeds",
               "the kernel failed on a valid call: " + reply.message};
    if (!reply.exception.empty()) {
      failure.claim = "a valid call raises no " + reply.exception;
      failure.detail =
          fmt::format("the kernel raised {} on a valid call\n{}", reply.exception, reply.output);
      return failure;
    }
  } else if (reply.answer == Answer::malformed) {
    failure = {FailureKind::result, "the result has the shape and dtype of the input",
               reply.message};
  } else if (reply.answer == Answer::overwrote) {
    failure = {FailureKind::memory, std::string(kClaimResultsLast), reply.message};
  } else if (reply.answer == Answer::hung) {
    failure.kind = FailureKind::hang;
    failure.detail = fmt::format("no answer within the timeout of {} s", timeout.count());
  } else if (reply.answer == Answer::aborted) {
    failure.claim = "a valid call does not abort";
  } else if (reply.answer == Answer::killed) {
    failure.claim = kClaimNotKilled;
  } else if (const std::string summary = sanitizer_summary(reply.output); !summary.empty()) {
    // Its first two words: the sanitizer, and the kind of error.
    const std::string kind = summary.substr(0, summary.find(' ', summary.find(' ') + 1));
    failure = {FailureKind::memory, fmt::format("the sanitizers report nothing ({})", kind),
               "the kernel was stopped"};
  } else if (reply.stray) {
#if defined(__x86_64__)
    constexpr const char* kUnlessWritten = "read";
#else
    constexpr const char* kUnlessWritten = "read or wrote";
#endif
    failure.kind = FailureKind::memory;
    failure.claim =
        reply.stray_write ? "nothing but the output is written" : "nothing outside is read";
    failure.detail = fmt::format(
        "the kernel {} {}, in a guard page", reply.stray_write ? "wrote" : kUnlessWritten,
        buffers != nullptr ? buffers->describe(*reply.stray) : "an earlier call's buffer");
  }
  if (!reply.output.empty()) failure.detail += "; it printed:\n" + reply.output;
  return failure;
}

}  // namespace ropecheck
