#include "properties/harness/worker_target.hpp"

#include <fmt/core.h>

namespace ropecheck {
namespace {

constexpr Seconds kLoadPatience{300};
/// Larger slots are emptied when the worker is replaced.
constexpr Index kKeptSlotBytes = Index{64} << 20;

std::string last_line(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

}  // namespace

WorkerTarget::WorkerTarget(std::string name, std::vector<std::string> command)
    : name_(std::move(name)), command_(std::move(command)), declaration_(start()) {}

Declaration WorkerTarget::start() {
  process_.emplace(command_, arena_.fd());
  used_ = false;
  try {
    const std::optional<std::string> line = process_->channel().receive(kLoadPatience);
    if (!line) {
      const Reply death = process_->post_mortem();
      throw InputError(fmt::format("it {} while loading{}{}",
                                   death.answer == Answer::hung ? "hung" : death.message,
                                   death.output.empty() ? "" : ": ", last_line(death.output)));
    }
    const auto greeting = decode<Greeting>(*line);
    if (!greeting.declaration) throw InputError(greeting.error);
    validate(*greeting.declaration);
    return *greeting.declaration;
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot load {}: {}", name_, error.what()));
  }
}

Reply WorkerTarget::exchange(const Request& request, Seconds patience) {
  used_ = true;
  process_->channel().send(encode(request));
  const std::optional<std::string> line = process_->channel().receive(patience);
  Reply reply = line ? decode<Reply>(*line) : process_->post_mortem();
  if (reply.answer == Answer::internal) throw std::runtime_error("in the worker: " + reply.message);
  if (reply.answer >= Answer::aborted) {
    reply.output = process_->output();
    process_.reset();
  }
  return reply;
}

Reply WorkerTarget::create(const Spec& spec, Seconds patience) {
  if (!process_) start();
  process_->forget_output();
  return exchange({.create = spec}, patience);
}

Reply WorkerTarget::call(const Frame& frame, Seconds patience) {
  return exchange({.call = frame}, patience);
}

Reply WorkerTarget::destroy(Seconds patience) {
  return process_ ? exchange({}, patience) : Reply{};
}

void WorkerTarget::refresh() {
  if (used_) process_.reset();
  if (arena_.slot_bytes() > kKeptSlotBytes) arena_.clear();
}

}  // namespace ropecheck
