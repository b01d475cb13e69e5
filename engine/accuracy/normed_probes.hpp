// Probes on their way through a kernel that norms them. Its error is measured against the exact
// norm and rotation together, with neutral weights.
#pragma once

#include <vector>

#include "harness/session.hpp"

namespace ropecheck {

class NormedProbes {
 public:
  /// `probes` and `y` are as a sweep has them, and outlive this.
  NormedProbes(Session& session, const Call& call, const Tensor& probes, const Output& y);

  /// In f64, and shaped like the probes.
  const Tensor& exact() const { return exact_; }
  double ratio_of(Index token) const;

 private:
  /// q or k.
  struct Part {
    Bounds bounds;
    Tensor x;
    const Tensor* y;
    Index key_heads;
  };

  Index start_;
  std::vector<Part> parts_;
  Tensor exact_;
};

}  // namespace ropecheck
