// One scenario, run and judged in every layer; and what is made of one that fails.
#pragma once

#include <memory>

#include "engine/audit/layer_plan.hpp"

namespace ropecheck::audit {

struct Examination {
  Coverage coverage;
  /// Of the first layer that fails, if one does.
  std::optional<Finding> finding;
  Index failing_layers = 0;
  Index shift = 0;  ///< The largest that a whole sequence had.
};

class Examiner {
 public:
  Examiner(WatchedModel& model, const LayerPlan& plan, const Precision& precision)
      : model_(model), plan_(plan), bounds_(precision) {}

  /// The rules for a kernel take a second or so, and are left out unless `in_depth`.
  Examination examine(const Scenario& scenario, bool in_depth);

  /// With the simplest scenario that fails alike, in the time.
  Finding shrunk(Finding finding, Seconds budget);

 private:
  Finding finding_at(const JudgedLayer& layer, const Scenario& scenario, Failure failure) const;
  Diagnosis cause_in_the_rotation(const LayerJudge& judge, const Mistake& mistake);
  /// Of prefills from near to far. At the few positions of one scenario, many causes fit.
  std::optional<Diagnosis> probed_cause(const JudgedLayer& layer, LayerPart part);

  WatchedModel& model_;
  const LayerPlan& plan_;
  BoundsCache bounds_;
  std::map<std::pair<std::string, LayerPart>, std::optional<Diagnosis>> probed_;
};

}  // namespace ropecheck::audit
