#include "harness/processes/worker.hpp"

#include <unistd.h>
#include "harness/plugins/plugin_target.hpp"
#include "harness/processes/channel.hpp"
#include "harness/processes/protocol.hpp"
#include "harness/processes/words.hpp"
#include "harness/processes/worker_signals.hpp"

namespace ropecheck {
namespace {

Reply answer(Target& target, std::string_view line) {
  if (!line.starts_with('{')) return target.call(take_words<Frame>(line), {});
  const auto request = decode<Request>(line);
  return request.create ? target.create(*request.create, {}) : target.destroy({});
}

}  // namespace

void serve(const std::function<const ropecheck_plugin*()>& open) {
  prepare_worker();
  Channel channel{Descriptor(kWorkerSocket)};
  std::optional<PluginTarget> target;
  try {
    target.emplace(open(), std::make_unique<Arena>(Descriptor(kWorkerArena)));
  } catch (const InputError& error) {
    return channel.send(encode(Greeting{.error = error.what()}));
  }
  watch_guards(target->arena());
  channel.send(encode(Greeting{target->declaration()}));
  const pid_t self = getpid();
  while (const std::optional<std::string> line = channel.receive()) {
    try {
      const Reply reply = answer(*target, *line);
      if (getpid() != self) _exit(0);  // The kernel has forked, and returned twice.
      channel.send(reply == Reply{} ? std::string(kPlainOk) : encode(reply));
    } catch (const std::exception& error) {
      // The kernel's own exceptions do not get here, so this one must not become a finding.
      channel.send(encode(Reply{Answer::internal, error.what()}));
    }
  }
}

}  // namespace ropecheck
