#pragma once

#include <functional>
#include <memory>

#include "engine/gate/regressions.hpp"
#include "engine/results/result.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {

struct GateOptions {
  Level level = Level::standard;
  std::uint64_t seed = 0;
  int jobs = 1;
  Conditions conditions;
  std::vector<const Property*> only;  ///< Empty: all.
  std::optional<Model> model;         ///< Gives the specs, in place of generated ones.
  Seconds shrink_budget{10};          ///< For each case of a finding.
  std::optional<Seconds> time;        ///< No case starts after it.
  Shard shard;
  std::vector<SavedCase> regressions;  ///< Run first, and only in the first shard.
};

struct Progress {
  std::string_view property;
  Index done = 0;
  Index total = 0;
  bool shrinking = false;
  /// Once in a run, as soon as one has been shrunk. It has no cause yet.
  const Finding* first_finding = nullptr;
};

using TargetFactory = std::function<std::unique_ptr<Target>()>;

Objection reason_to_skip(const Property& property, const Declaration& declaration,
                         const GateOptions& options);

/// What was asked for, with nothing run yet.
Result blank_result(const Declaration& declaration, const GateOptions& options);

/// `first` serves this thread; each further job opens a target of its own. `on_progress` is called
/// by one thread at a time. The result names no target and no file.
Result run_gate(
    Target& first, const TargetFactory& open_another, const GateOptions& options,
    const std::function<void(const Progress&)>& on_progress = [](const Progress&) {});

}  // namespace ropecheck
