// Why a layer of a whole model is wrong.
#pragma once

#include "engine/audit/layer_judge.hpp"
#include "reference/config/model.hpp"

namespace ropecheck::audit {

/// Where the rotation itself is right, and is to the wrong positions or of the wrong tensors. It
/// takes no call of the model, and little time. `types` are all the model's types of layer.
std::optional<Diagnosis> bookkeeping_cause(const LayerJudge& judge, const Mistake& mistake,
                                           const std::vector<Layer>& types);

/// New tokens of one tensor, before and after the rotation, as one row.
struct RotatedTokens {
  Tensor x;
  Tensor y;
  std::vector<Index> positions;

  void add(const LayerJudge& judge, std::size_t call, LayerPart part);
};

/// By the rules for a kernel. Nothing if the tokens are right.
std::optional<Diagnosis> rotation_cause(const JudgedLayer& layer, const RotatedTokens& tokens,
                                        const Precision& precision);

/// From the wrong call alone.
Diagnosis rotation_cause(const LayerJudge& judge, const Mistake& mistake);

}  // namespace ropecheck::audit
