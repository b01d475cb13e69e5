#include "engine/gate/gate.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <set>
#include <utility>

#include "engine/gate/investigation.hpp"
#include "engine/gate/plan.hpp"
#include "engine/gate/verdict.hpp"
#include "harness/cases/model_fit.hpp"

namespace ropecheck {
namespace {

/// A property goes on for about this many failures, so that one kind does not hide another.
constexpr int kFailureBudget = 8;

/// How finely the shares of their cases that two properties have run are told apart.
constexpr Index kShareSteps = 1 << 16;

/// A death costs a device target its context, which is slow to make again.
bool is_costly(const Declaration& declaration, const Failure& failure) {
  return failure.kind == FailureKind::hang ||
         (failure.kind == FailureKind::crash && declaration.device != Device::cpu);
}

struct BlockResult {
  Coverage coverage;
  std::vector<Sighting> sightings;
  std::map<int, Index> waived_cases;
  int budget_spent = 0;
  Index cases_left = 0;  ///< For lack of time.
};

struct PropertyRun {
  const Property* property = nullptr;
  Declaration declaration;  ///< Under a model, fixed to the spec of one type of layer.
  std::vector<Block> blocks;
  std::vector<std::optional<BlockResult>> results;
  std::size_t finished = 0;
  PropertyResult result;
  std::vector<const Sighting*> device_crashes;  ///< Left until all properties have run.
  std::map<Index, Case>
      originals;  ///< The cases of its findings before they were shrunk, by index.

  /// Blocks past this do not count, even if another job has already run them.
  std::size_t counted_blocks() const {
    int spent = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i]) spent += results[i]->budget_spent;
      if (spent >= kFailureBudget) return i + 1;
    }
    return results.size();
  }
};

class Gate {
 public:
  Gate(const Declaration& declaration, const GateOptions& options,
       const std::function<void(const Progress&)>& on_progress)
      : options_(options), on_progress_(on_progress) {
    if (options.model) {
      const std::vector<Layer>& layers = options.model->layers;
      for (const Layer& layer : layers)
        add_runs(narrowed(declaration, layer), layers.size() > 1 ? layer.type : "");
    } else {
      add_runs(declaration, "");
    }
    for (PropertyRun& run : runs_) {
      for (std::size_t index = 0; index < run.blocks.size(); ++index)
        queue_.emplace_back(&run, index);
    }
    // With a time limit the properties advance together, so that none is left out.
    if (options.time) {
      std::ranges::stable_sort(queue_, {}, [](const auto& task) {
        return task.first->blocks[task.second].begin * kShareSteps / task.first->blocks.back().end;
      });
    }
  }

  Regressions run_saved_cases(Target& target) {
    if (options_.shard.index != 1) return {};
    return run_regressions(
        target, options_.conditions, options_.regressions, [&](std::string_view name) {
          const Property* property = &find_property(name);
          if (const Objection reason = reason_to_skip(*property, target.declaration(), options_))
            throw InputError(*reason);
          PropertyResult& result =
              std::ranges::find(runs_, property, &PropertyRun::property)->result;
          result.reason.clear();
          return &result;
        });
  }

  /// Takes blocks until there are none. Whoever finishes a property's last block concludes it.
  void work(Target& target) {
    std::unique_lock lock(mutex_);
    while (started_ < queue_.size() && !abandoned) {
      const auto [task, index] = queue_[started_++];
      PropertyRun& run = *task;
      const Block block = run.blocks[index];
      if (index < run.counted_blocks()) {
        lock.unlock();
        BlockResult result = run_block(target, run.declaration, block);
        lock.lock();
        cases_left += result.cases_left;
        run.results[index] = std::move(result);
      }
      progress_ = {run.property->name, progress_.done + block.end - block.begin, progress_.total};
      on_progress_(progress_);
      if (++run.finished < run.blocks.size()) continue;
      lock.unlock();
      conclude(target, run);
      lock.lock();
    }
  }

  /// Investigates the first crash with each message. The others keep their case as it was.
  void conclude_device_crashes(Target& target) {
    std::map<std::string, Finding> first;
    for (PropertyRun& run : runs_) {
      for (const Sighting* sighting : run.device_crashes) {
        const Trial trial{target, run.declaration, options_.conditions, *run.property};
        const std::string& detail = sighting->failure.detail;
        const auto [entry, is_new] = first.try_emplace(detail.substr(0, detail.find(';')));
        if (is_new) {
          announce_shrinking(*run.property);
          entry->second = investigate(trial, *sighting, options_.shrink_budget);
        }
        run.result.findings.push_back(is_new ? entry->second
                                             : like(entry->second, trial, *sighting));
      }
    }
  }

  /// In one order, whichever job met each failure, since the first of a fault speaks for the rest.
  void find_causes(Target& target) {
    Diagnostician diagnostician;
    for_each_without_cause(target,
                           [&](const Trial& trial, const Symptoms& symptoms, Diagnosis& diagnosis) {
                             diagnosis = diagnostician.diagnose(trial, symptoms);
                           });
    for_each_without_cause(
        target, [&](const Trial& trial, const Symptoms& symptoms, Diagnosis& diagnosis) {
          diagnosis = diagnostician.reconsider(trial, symptoms, diagnosis).value_or(diagnosis);
        });
  }

  std::vector<PropertyResult> results() const {
    std::vector<PropertyResult> all;
    for (const PropertyRun& run : runs_) all.push_back(run.result);
    return all;
  }

  std::atomic<bool> abandoned = false;
  Index cases_left = 0;

 private:
  void add_runs(const Declaration& declaration, const std::string& layer_type) {
    for (const Property* property : all_properties()) {
      PropertyRun& run = runs_.emplace_back();
      run.property = property;
      run.declaration = declaration;
      run.result.name = property->name;
      run.result.layer_type = layer_type;
      if (const Objection reason = reason_to_skip(*property, declaration, options_)) {
        run.result.reason = *reason;
        continue;
      }
      for (const Block& block : blocks_of(*property, options_.level)) {
        if (all_blocks_++ % options_.shard.count + 1 != options_.shard.index) continue;
        const std::vector<Block> pieces =
            options_.time ? in_growing_pieces(block) : std::vector{block};
        run.blocks.insert(run.blocks.end(), pieces.begin(), pieces.end());
        progress_.total += block.end - block.begin;
      }
      run.results.resize(run.blocks.size());
      run.result.is_due = !run.blocks.empty();
      if (run.blocks.empty()) run.result.reason = "its cases are in other shards";
    }
  }

  BlockResult run_block(Target& target, const Declaration& declaration, const Block& block) const {
    const Property& property = *block.property;
    BlockResult result;
    std::vector<Case> cases;
    for (Index index = block.begin; index < block.end && result.budget_spent < kFailureBudget;
         ++index) {
      if (options_.time && std::chrono::steady_clock::now() - start_ > *options_.time) {
        result.cases_left = block.end - index;
        break;
      }
      if (index == block.begin) target.refresh();
      const CaseScale scale = scale_of(declaration, property, index);
      cases.push_back(generate_case(declaration, property, options_.seed, index, scale));
      Outcome outcome = run_case(target, options_.conditions, property, cases.back());
      note_parts(declaration, cases.back(), outcome.coverage);
      result.coverage += outcome.coverage;
      if (!outcome.failure) continue;
      const Failure& failure = *outcome.failure;
      if (failure.waiver == 0 || ++result.waived_cases[failure.waiver] == 1)
        result.sightings.push_back({index, cases, failure});
      // One costly failure is enough. What is waived must not end the search for what is not.
      if (failure.waiver == 0)
        result.budget_spent += is_costly(declaration, failure) ? kFailureBudget : 1;
      if (target.is_fresh()) cases.clear();
    }
    return result;
  }

  /// Sums the blocks, and investigates the first failure of each kind and of each waiver.
  void conclude(Target& target, PropertyRun& run) {
    std::set<std::pair<int, FailureKind>> kinds;
    for (std::size_t i = 0; i < run.counted_blocks(); ++i) {
      const BlockResult& block = run.results[i].value();
      run.result.coverage += block.coverage;
      for (const auto& [waiver, cases] : block.waived_cases)
        run.result.waived_cases[waiver] += cases;
      for (const Sighting& sighting : block.sightings) {
        const int waiver = sighting.failure.waiver;
        if (!kinds.emplace(waiver, waiver == 0 ? sighting.failure.kind : FailureKind{}).second)
          continue;
        run.originals.emplace(sighting.case_index, sighting.cases.back());
        if (waiver == 0 && sighting.failure.kind == FailureKind::crash &&
            is_costly(run.declaration, sighting.failure)) {
          run.device_crashes.push_back(&sighting);
          continue;
        }
        announce_shrinking(*run.property);
        (waiver == 0 ? run.result.findings : run.result.waived)
            .push_back(investigate({target, run.declaration, options_.conditions, *run.property},
                                   sighting, options_.shrink_budget));
        if (waiver == 0) announce_if_first(*run.property, run.result.findings.back());
      }
    }
  }

  void for_each_without_cause(
      Target& target, const std::function<void(const Trial&, const Symptoms&, Diagnosis&)>& visit) {
    for (PropertyRun& run : runs_) {
      for (auto* findings : {&run.result.findings, &run.result.waived}) {
        for (Finding& finding : *findings) {
          if (!finding.diagnosis.cause.empty()) continue;
          const bool is_saved = !finding.origin.empty();
          Trial trial{target, is_saved ? target.declaration() : run.declaration,
                      options_.conditions, *run.property};
          trial.conditions.demands = finding.reproducer.demands;
          visit(trial,
                symptoms_of(
                    trial, finding,
                    is_saved ? finding.reproducer.failing : run.originals.at(finding.case_index)),
                finding.diagnosis);
        }
      }
    }
  }

  void announce_shrinking(const Property& property) {
    const std::lock_guard lock(mutex_);
    on_progress_({property.name, progress_.done, progress_.total, true});
  }

  void announce_if_first(const Property& property, const Finding& finding) {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(has_a_finding_, true))
      on_progress_({property.name, progress_.done, progress_.total, false, &finding});
  }

  const GateOptions& options_;
  const std::function<void(const Progress&)>& on_progress_;
  std::mutex mutex_;
  std::vector<PropertyRun> runs_;
  std::vector<std::pair<PropertyRun*, std::size_t>> queue_;  ///< Each block, by its run and place.
  std::size_t started_ = 0;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Index all_blocks_ = 0;  ///< Of every shard. They are dealt out in turn.
  Progress progress_;
  bool has_a_finding_ = false;
};

}  // namespace

Objection reason_to_skip(const Property& property, const Declaration& declaration,
                         const GateOptions& options) {
  const bool left_out = !options.only.empty() && std::ranges::count(options.only, &property) == 0;
  return left_out ? "left out by --only" : property.why_not(declaration);
}

Result blank_result(const Declaration& declaration, const GateOptions& options) {
  return {.declaration = declaration,
          .model = options.model,
          .precision = options.conditions.demands.precision.value_or(declaration.precision),
          .seed = options.seed,
          .level = options.level,
          .shard = options.shard,
          .waivers = {options.conditions.waivers.begin(), options.conditions.waivers.end()}};
}

Result run_gate(Target& first, const TargetFactory& open_another, const GateOptions& options,
                const std::function<void(const Progress&)>& on_progress) {
  const auto start = std::chrono::steady_clock::now();
  const Declaration& declaration = first.declaration();
  Gate gate(declaration, options, on_progress);
  Result result = blank_result(declaration, options);
  result.regressions = gate.run_saved_cases(first);
  const auto job = [&](bool is_first) {
    try {
      is_first ? gate.work(first) : gate.work(*open_another());
    } catch (...) {
      gate.abandoned = true;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < options.jobs; ++i)
    others.push_back(std::async(std::launch::async, job, false));
  job(true);
  for (std::future<void>& other : others) other.get();

  gate.conclude_device_crashes(first);
  gate.find_causes(first);
  result.properties = gate.results();
  result.cases_left = gate.cases_left;
  reach_verdict(result);
  result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace ropecheck
