#include "properties/harness/worker.hpp"

#include "properties/harness/channel.hpp"
#include "properties/harness/plugin_target.hpp"
#include "properties/harness/protocol.hpp"
#include "properties/harness/worker_signals.hpp"

namespace ropecheck {
namespace {

Reply answer(Target& target, const Request& request) {
  if (request.create) return target.create(*request.create, {});
  return request.call ? target.call(*request.call, {}) : target.destroy({});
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
  while (const std::optional<std::string> line = channel.receive()) {
    try {
      channel.send(encode(answer(*target, decode<Request>(*line))));
    } catch (const std::exception& error) {
      // The kernel's own exceptions do not get here, so this one must not become a finding.
      channel.send(encode(Reply{Answer::internal, error.what()}));
    }
  }
}

}  // namespace ropecheck
