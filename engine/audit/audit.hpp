// The gate on a whole model. docs/audit.md gives the method.
#pragma once

#include <functional>

#include "engine/audit/watched_model.hpp"
#include "engine/results/result.hpp"

namespace ropecheck::audit {

struct Options {
  Level level = Level::standard;
  std::uint64_t seed = 0;
  Precision precision;
  std::vector<std::string> only;
  std::function<void(std::string_view family, Index done, Index total)> on_progress;
};

/// `model` is what the watched one should follow. Throws InputError.
Result run(WatchedModel& watched, Model model, const Options& options);

struct Replayed {
  std::optional<Finding> finding;
  Coverage coverage;
};

/// Throws InputError if the scenario cannot be judged.
Replayed replay(WatchedModel& watched, const Reproducer& saved, const Precision& precision);

}  // namespace ropecheck::audit
