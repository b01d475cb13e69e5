// Why a layer of a whole model is wrong.
#pragma once

#include "engine/audit/layer_judge.hpp"
#include "reference/config/model.hpp"

namespace ropecheck::audit {

/// Where the rotation itself is right, and is to the wrong positions or of the wrong tensors. It
/// takes no call of the model, and little time. `types` are all the model's types of layer.
std::optional<Diagnosis> bookkeeping_cause(const LayerJudge& judge, const Mistake& mistake,
                                           const std::vector<Layer>& types);

/// By the rules for a kernel, on the wrong call.
Diagnosis rotation_cause(const LayerJudge& judge, const Mistake& mistake);

}  // namespace ropecheck::audit
