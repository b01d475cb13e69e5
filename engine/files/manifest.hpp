// The list of a folder of vectors. docs/formats.md describes it.
#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"
#include "reference/precision.hpp"

namespace ropecheck {

constexpr std::string_view kManifestName = "manifest.json";

struct Vector {
  std::string name;  ///< Of its files in inputs/ and outputs/, without the extension.
  double gain = 1;
  Case c;  ///< One dense call.

  bool operator==(const Vector&) const = default;
};

struct Manifest {
  std::uint64_t seed = 0;
  Precision precision;
  AngleForm angles = AngleForm::spec;
  std::vector<Vector> vectors;
  GainPlace gain = GainPlace::applied;
  Tensors tensors = Tensors::q;
  DeclaredFeatures declared;
  TableLayout table_layout = TableLayout::split;

  /// Of the kernel, but for the specs and sizes that it takes.
  Declaration declaration() const;

  bool operator==(const Manifest&) const = default;
};

std::string format_manifest(const Manifest& manifest);
/// Throws InputError.
Manifest parse_manifest(std::string_view text);

}  // namespace ropecheck
