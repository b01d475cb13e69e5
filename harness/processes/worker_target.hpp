#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/processes/process.hpp"
#include "harness/processes/protocol.hpp"
#include "harness/processes/warm_up.hpp"
#include "harness/target.hpp"

namespace ropecheck {

/// A target in a worker process, which is replaced whenever it dies or hangs. A worker ends with
/// the thread that started it, so one thread must own this object.
class WorkerTarget final : public Target {
 public:
  /// Throws InputError if the worker cannot load the target, which the message calls `name`.
  WorkerTarget(std::string name, std::vector<std::string> command);

  const Declaration& declaration() const override { return *greeting_.declaration; }
  Arena& arena() override { return arena_; }
  Reply create(const Spec& spec, Seconds patience) override;
  Reply call(const Frame& frame, Seconds patience) override;
  Reply destroy(Seconds patience) override;
  void refresh() override;
  void restart() override;
  bool is_fresh() const override { return !used_; }

 private:
  Greeting start();
  Reply exchange(const Request& request, Seconds patience);
  std::string line_for(const Request& request);
  /// Whether the worker has returned to its state after loading, without a new process.
  bool ask_to_refresh();

  std::string name_;
  std::vector<std::string> command_;
  Arena arena_;
  std::optional<Process> process_;
  std::optional<Frame> last_call_;  ///< To the current instance.
  bool used_ = false;
  Index largest_buffer_ = 0;  ///< In bytes, since the last refresh.
  bool holds_much_ = false;
  Greeting greeting_;
  WarmUp warm_up_;
};

}  // namespace ropecheck
