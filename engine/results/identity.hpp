// What `identify` finds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cases/declaration.hpp"

namespace ropecheck {

struct Measurement {
  Spec asked;
  Spec spec;                        ///< What it computed.
  Index offset = 0;                 ///< Added to every position.
  std::vector<double> frequencies;  ///< With the sign left to the spec.
  double gain = 1;
  double tolerance = 0;  ///< Relative, for the frequencies and the gain.
  /// A position at which the planes no longer had these frequencies and gain.
  std::optional<Index> changes_at;
  /// The results hide the rotation, and this is the first usual spec that gives them.
  bool is_by_elimination = false;

  bool is_as_asked() const { return spec == asked && offset == 0; }
};

/// The answer to one spec.
struct Probe {
  Spec asked;
  std::optional<Measurement> measurement;
  std::string problem;  ///< Why there is no measurement.
};

struct Identity {
  std::vector<Probe> probes;
  std::size_t main = 0;                ///< The probe that the precision was found on.
  std::optional<Precision> precision;  ///< The tightest named one that it meets.
  Declaration declared;
  /// What to declare; of it, only the dtypes, precision and conventions are set. Empty if no
  /// declaration passes, as for a kernel that exchanges the two pairings.
  std::optional<Declaration> suggested;
};

}  // namespace ropecheck
