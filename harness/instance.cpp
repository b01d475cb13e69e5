#include "harness/instance.hpp"

#include <fmt/format.h>
#include <numeric>
#include <utility>

#include "harness/kinds/stored_tokens.hpp"
#include "reference/input_error.hpp"

namespace ropecheck {
namespace {

/// The timeout is granted once more for each so many elements.
constexpr double kElementsPerTimeout = 0x1p24;

/// Only the call past 2^31 elements has so many.
constexpr Index kFewestHeadsToRunOut = Index{1} << 21;

/// CUDA's words for a kernel that this machine cannot run at all.
constexpr std::array kUnusableDevice{"driver version is insufficient",
                                     "no kernel image is available",
                                     "compiled with an unsupported toolchain"};

void require_usable_device(const Reply& reply) {
  for (const char* words : kUnusableDevice) {
    if ((reply.message + reply.output).find(words) != std::string::npos)
      throw InputError(fmt::format("the target cannot run on this device: CUDA says '{}'", words));
  }
}

/// And for each so many heads, as a kernel in Python may loop over its tokens.
constexpr double kHeadsPerTimeout = 0x1p15;

}  // namespace

void Instance::open(const Spec& spec) {
  if (!is_open_) expect_ok(target_.create(spec, timeout_));
  is_open_ = true;
}

Index Instance::send(const Call& call, Index length, Staging& staging) {
  const Reply reply = reply_to(staging.frame());
  // A kernel that allocates its own result may find no room for it, in a call this large.
  if (reply.exception.ends_with("MemoryError") &&
      call.batch * call.sent_tokens() * call.q_heads >= kFewestHeadsToRunOut)
    throw NoRoom{};
  const bool refused = reply.answer == Answer::error || reply.answer == Answer::declined;
  if (refused && call.is_empty() && target_.declaration().empty == Empty::may_refuse) {
    if (auto failure = staging.buffers().audit(staging.writable())) throw Violation{*failure};
    throw RefusedEmpty{};
  }
  expect_ok(reply, &staging.buffers());
  ++calls_;
  stored_tokens_ = stored_after(call, stored_tokens_);
  length_ = length;
  return reply.launches;
}

void Instance::close() {
  calls_ = stored_tokens_ = length_ = 0;
  if (std::exchange(is_open_, false)) expect_ok(target_.destroy(timeout_));
}

bool Instance::refuses(const Spec& told, Staging& staging) {
  staging.buffers().snapshot();
  Reply reply = target_.create(told, timeout_);
  if (reply.answer == Answer::ok) reply = reply_to(staging.frame());
  const bool refused = reply.answer == Answer::error || reply.answer == Answer::aborted;
  if (!refused && reply.answer != Answer::malformed) expect_ok(reply, &staging.buffers());
  if (auto failure = staging.buffers().audit(staging.writable())) throw Violation{*failure};
  expect_ok(target_.destroy(timeout_));
  return refused;
}

Reply Instance::reply_to(const Frame& frame) {
  const auto count_of = [](const Buffer& buffer) {
    return std::reduce(buffer.shape.begin(), buffer.shape.end(), Index{1}, std::multiplies{});
  };
  Index largest = 0;
  for (const auto& [operand, buffer] : frame.tensors) largest = std::max(largest, count_of(buffer));
  const auto q = frame.tensors.find(Operand::q);
  const Index heads = q == frame.tensors.end() ? 0 : count_of(q->second) / q->second.shape.back();
  return target_.call(frame,
                      timeout_ * (1 + std::max(static_cast<double>(largest) / kElementsPerTimeout,
                                               static_cast<double>(heads) / kHeadsPerTimeout)));
}

void Instance::expect_ok(const Reply& reply, const GuardedBuffers* buffers) const {
  if (reply.answer == Answer::ok) return;
  if (reply.answer == Answer::no_room) throw NoRoom{};
  if (target_.declaration().device != Device::cpu) require_usable_device(reply);
  if (reply.answer == Answer::declined) throw Declined{reply.message};
  throw Violation{failure_of(reply, buffers, timeout_)};
}

}  // namespace ropecheck
