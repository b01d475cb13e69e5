#include "harness/processes/worker_target.hpp"

#include <fmt/core.h>

#include "harness/processes/words.hpp"

namespace ropecheck {
namespace {

constexpr Seconds kLoadPatience{300};

/// A load that takes longer is mentioned, and again each time that it has taken twice as long.
constexpr Seconds kQuietLoad{15};

/// A worker that takes longer is replaced.
constexpr Seconds kRefreshPatience{30};
/// Faulting a larger buffer in takes longer than its call. Its memory is given back once none so
/// large has been used from one refresh to the next.
constexpr Index kKeptBufferBytes = Index{32} << 20;
/// That of a larger one still is given back when its case ends.
constexpr Index kReusedBufferBytes = Index{256} << 20;

std::string last_line(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

}  // namespace

WorkerTarget::WorkerTarget(std::string name, std::vector<std::string> command)
    : name_(std::move(name)),
      command_(std::move(command)),
      greeting_(start()),
      warm_up_(greeting_.declaration->compiles) {}

Greeting WorkerTarget::start() {
  process_.emplace(command_, arena_.fd());
  try {
    Channel& channel = process_->channel();
    for (Seconds waited{0}; waited < kLoadPatience;) {
      const Seconds next = std::min(std::max(2 * waited, kQuietLoad), kLoadPatience);
      if (const auto line = channel.receive(next - waited)) return read_greeting(*line);
      if (!channel.timed_out()) break;
      waited = next;
      fmt::print(stderr,
                 "ropecheck: the target is still loading after {} s; at {} s it counts as hung\n",
                 waited.count(), kLoadPatience.count());
    }
    const Reply death = process_->post_mortem();
    const std::string output = process_->output();
    throw InputError(fmt::format("it {} while loading{}{}",
                                 death.answer == Answer::hung ? "hung" : death.message,
                                 output.empty() ? "" : ": ", last_line(output)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot load {}: {}", name_, error.what()));
  }
}

std::string WorkerTarget::line_for(const Request& request) {
  if (!greeting_.resident && request.call) {
    std::string line;
    append_words(*request.call, line);
    return line;
  }
  if (!request.call || !last_call_ || request.call->tensors != last_call_->tensors ||
      request.call->regions != last_call_->regions) {
    last_call_ = request.call;
    return encode(request);
  }
  Request abridged = request;
  abridged.same_buffers = true;
  abridged.call->tensors.clear();
  abridged.call->regions.clear();
  return encode(abridged);
}

Reply WorkerTarget::exchange(const Request& request, Seconds patience) {
  if (!std::exchange(used_, true)) warm_up_.forget();
  if (greeting_.resident) patience = warm_up_.begin(request, patience);
  process_->channel().send(line_for(request));
  const std::optional<std::string> line = process_->channel().receive(patience);
  const std::optional<Reply> said = line ? read_reply(*line) : std::nullopt;
  Reply reply = said ? *said : process_->post_mortem();
  if (line && !said) reply = {Answer::crashed, std::string(kStrayWrite)};
  if (reply.wait_status) reply = death_of(*reply.wait_status);
  warm_up_.finish(reply.answer);
  if (is_fatal(reply.answer)) {
    reply.output = process_->output();
    if (!said) process_.reset();
    restart();
  }
  return reply;
}

Reply WorkerTarget::create(const Spec& spec, Seconds patience) {
  if (!process_) start();
  process_->forget_output();
  return exchange({.create = spec}, patience);
}

Reply WorkerTarget::call(const Frame& frame, Seconds patience) {
  for (const auto& [slot, region] : frame.regions)
    largest_buffer_ = std::max(largest_buffer_, region[1] - region[0]);
  return exchange({.call = frame}, patience);
}

Reply WorkerTarget::destroy(Seconds patience) {
  // Python drops its instance at the next create, which saves a round trip for each case.
  Reply reply = used_ && !greeting_.resident ? exchange({}, patience) : Reply{};
  if (largest_buffer_ > kReusedBufferBytes) {
    arena_.clear();
    largest_buffer_ = 0;
  }
  return reply;
}

bool WorkerTarget::ask_to_refresh() {
  if (!process_ || !greeting_.resident) return false;
  process_->channel().send(encode(Request{.refresh = true}));
  const std::optional<std::string> line = process_->channel().receive(kRefreshPatience);
  if (const auto reply = line ? read_reply(*line) : std::nullopt)
    return reply->answer == Answer::ok;
  process_.reset();
  return false;
}

void WorkerTarget::refresh() {
  const bool used_much = std::exchange(largest_buffer_, 0) > kKeptBufferBytes;
  if (std::exchange(holds_much_, used_much) && !used_much) arena_.clear();
  if (!greeting_.resident) {
    restart();
  } else if (used_ && (ask_to_refresh() || !process_)) {
    used_ = false;
  }
}

void WorkerTarget::restart() {
  if (std::exchange(used_, false) && !ask_to_refresh()) process_.reset();
}

}  // namespace ropecheck
