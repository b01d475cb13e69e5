// An ONNX file, which holds tables of cos and sin in place of a spec.
#pragma once

#include "engine/results/comparison.hpp"
#include "harness/processes/python_helper.hpp"
#include "reference/config/model.hpp"

namespace ropecheck {

/// The nodes that rotate alike.
struct ExportedRotation {
  std::string node;           ///< The first of them.
  std::vector<Index> layers;  ///< The indices in their names.
  /// What the nodes' attributes and shapes say. Its head_dim is 0 where they do not.
  Spec arrangement;
  /// [1, positions, 1, cos then sin]. LongRoPE has two, the shorter first.
  std::vector<Tensor> tables;
};

/// Throws InputError.
std::vector<ExportedRotation> read_exported(PythonHelper& helper, const std::string& file);

/// With the frequencies that the tables turn at.
Model measured_model(const std::vector<ExportedRotation>& rotations);

/// Each line gives the export's value first.
Comparison compare(const std::vector<ExportedRotation>& rotations, const Model& model);

}  // namespace ropecheck
