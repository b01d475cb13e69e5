// From the name of a whole model to the process that holds it, for `audit` and `replay`.
#pragma once

#include "cli/options.hpp"
#include "engine/audit/watched_model.hpp"

namespace ropecheck {

struct LoadingArguments {
  std::optional<std::string> dtype;
  bool tiny = false;
  bool trust_remote_code = false;

  /// As they were given, each after a space.
  std::string flags() const;
};

void add_loading(CLI::App& command, LoadingArguments& arguments);

class WholeModel {
 public:
  /// Throws InputError.
  WholeModel(const TargetArguments& target, const LoadingArguments& loading,
             std::optional<double> timeout);

  audit::WatchedModel& watched() { return watched_; }

 private:
  PythonHelper helper_;
  audit::WatchedModel watched_;
};

}  // namespace ropecheck
