// A folder of vectors: manifest.json, inputs/ and outputs/.
#pragma once

#include <filesystem>

#include "engine/file_route/playback.hpp"
#include "engine/files/manifest.hpp"
#include "harness/cases/declaration.hpp"

namespace ropecheck {

struct VectorOptions {
  std::uint64_t seed = 0;
  Index cases = 0;  ///< For each declaration, besides a few large ones.
  Index most_elements = 0;
};

/// The gate's own cases, smallest first. The declarations agree in precision and angles.
Manifest choose_vectors(std::span<const Declaration> declarations, const VectorOptions& options);

/// The manifest comes last, so a folder that has one is whole. Throws InputError.
void write_vectors(const Manifest& manifest, const std::filesystem::path& folder);

/// Of the tensors that a kernel must save.
std::vector<std::string> result_names(const Manifest& manifest);

/// Throws InputError, naming the file, if an output is missing or does not match its input.
Recording load_vector(const Declaration& d, const Vector& vector,
                      const std::filesystem::path& folder, const std::filesystem::path& outputs);

}  // namespace ropecheck
