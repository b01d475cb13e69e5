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
  /// [1, positions, 1, cos then sin]. LongRoPE has two, the one for short calls first.
  std::vector<Tensor> tables;
  /// Of two tables, the longest call that takes the first, if the graph shows it.
  std::optional<Index> longest_short_call;
};

struct Export {
  std::vector<ExportedRotation> rotations;
  std::vector<Index> attending_layers;  ///< The indices in the names of all its attention nodes.
};

/// Throws InputError.
Export read_exported(PythonHelper& helper, const std::string& file);

/// With the frequencies that the tables turn at.
Model measured_model(const Export& exported);

/// Each line gives the export's value first.
Comparison compare(const Export& exported, const Model& model);

}  // namespace ropecheck
