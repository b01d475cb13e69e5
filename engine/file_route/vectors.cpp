#include "engine/file_route/vectors.hpp"

#include <fmt/format.h>
#include <set>

#include "engine/files/array.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/features/coordinates.hpp"
#include "harness/memory/staging.hpp"
#include "properties/generators/generator.hpp"
#include "reference/io/files.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

/// For each case that is kept; the others are empty or too large.
constexpr Index kTriesPerVector = 64;
/// The smaller vectors have every result that the larger ones do.
constexpr Index kMostElementsForNames = Index{1} << 16;

Oracle oracle_of(const Declaration& d, const Case& c) {
  const Call& call = c.calls.front();
  const Oracle oracle = Oracle(c.spec, call.length()).spaced(spacing_of(d, c.spec, call));
  return d.gain == GainPlace::elsewhere ? oracle.without_gain() : oracle;
}

/// The scalars that no manifest has.
constexpr std::array kScalarsInFiles{Scalar::output_scale, Scalar::eps,     Scalar::q_scale,
                                     Scalar::k_scale,      Scalar::v_scale, Scalar::softmax_scale,
                                     Scalar::rank,         Scalar::ranks};

/// A vector as a plug-in is handed it. Its results have no bytes.
RecordedOperands staged_operands(const Declaration& d, const Case& c, const Tensor& x) {
  const Call& call = c.calls.front();
  const Tensor v = v_of(d, c.spec, call);
  const Oracle oracle = oracle_of(d, c);
  const CallInputs inputs{call, c.spec, x, v, d.delivery(call.dtype)};
  Arena arena;
  Staging staging(arena, d, oracle, inputs);
  RecordedOperands operands{.scalars = staging.frame().scalars};
  for (const auto& [operand, buffer] : staging.frame().tensors) {
    const bool is_written = staging.writable().contains(operand);
    if (is_written) operands.results[operand] = {buffer.element, buffer.shape};
    if (staging.has_input(operand) || (!is_written && operand != Operand::frequencies_low))
      operands.inputs[operand] = staged_array(arena, buffer);
  }
  return operands;
}

std::string name_in_files(const Declaration& d, Operand operand) {
  if (!d.takes_k() && operand == Operand::q) return "x";
  return !d.takes_k() && operand == Operand::q_out ? "y" : std::string(name(operand));
}

std::map<std::string, Array> input_arrays(const Declaration& d, const RecordedOperands& operands) {
  std::map<std::string, Array> arrays;
  for (const auto& [operand, array] : operands.inputs) arrays[name_in_files(d, operand)] = array;
  for (const auto& [scalar, value] : operands.scalars) {
    if (std::ranges::count(kScalarsInFiles, scalar) > 0)
      arrays[std::string(name(scalar))] = {
          ElementType::f64, {}, {reinterpret_cast<const char*>(&value), sizeof value}};
  }
  return arrays;
}

/// Of a vector's results.
std::string output_file(const std::string& stem, std::size_t results) {
  std::vector<std::string> found;
  for (const char* suffix : {".safetensors", ".npz", ".npy"}) {
    if (fs::exists(stem + suffix)) found.push_back(stem + suffix);
  }
  if (found.empty())
    throw InputError(fmt::format("the output {0}.safetensors, .npz or .npy is missing", stem));
  if (found.size() > 1)
    throw InputError(fmt::format("both {} and {} exist; remove one", found[0], found[1]));
  if (found[0].ends_with(".npy") && results > 1) {
    throw InputError(
        fmt::format("{} holds one tensor, and the kernel has {} results; save them in a "
                    ".safetensors or .npz file",
                    found[0], results));
  }
  return found[0];
}

Index size_of_vector(const Vector& vector) {
  return vector.c.calls.front().shape(vector.c.spec).elements();
}

fs::path input_of(const Vector& vector, const fs::path& folder) {
  return folder / "inputs" / (vector.name + ".safetensors");
}

}  // namespace

Manifest choose_vectors(std::span<const Declaration> declarations, const VectorOptions& options) {
  const Declaration& first = declarations.front();
  Manifest manifest{options.seed, first.precision, first.angles, {},
                    first.gain,   first.tensors,   first,        first.table_layout};
  for (const Declaration& declaration : declarations) {
    const auto add = [&](const char* name, CaseScale scale, Index count) {
      const Property& property = find_property(name);
      const Index tries = property.why_not(declaration) ? 0 : count * kTriesPerVector;
      for (Index index = 0; index < tries && count > 0; ++index) {
        const Case c = generate_case(declaration, property, options.seed, index, scale);
        const Vector vector{"", static_cast<double>(oracle_of(declaration, c).form().gain), c};
        if (size_of_vector(vector) == 0 || size_of_vector(vector) > options.most_elements) continue;
        manifest.vectors.push_back(vector);
        --count;
      }
    };
    add("reference", CaseScale::ordinary, options.cases);
    add("pass-through", CaseScale::ordinary, options.cases / 8);
    add("rounding", CaseScale::ordinary, 2 * std::ssize(declaration.dtypes));
    add("reference", CaseScale::big, 1);
  }
  if (manifest.vectors.empty()) throw InputError("no case is small enough for --max-elements");
  std::ranges::stable_sort(manifest.vectors, {}, size_of_vector);
  for (std::size_t i = 0; i < manifest.vectors.size(); ++i)
    manifest.vectors[i].name = fmt::format("{:04}", i);
  return manifest;
}

void write_vectors(const Manifest& manifest, const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder / kManifestName, error))
    throw InputError(fmt::format("{} already holds vectors; remove it, or name another folder",
                                 folder.string()));
  const Declaration d = manifest.declaration();
  for (const Vector& vector : manifest.vectors) {
    const Tensor x = make_input(vector.c.spec, vector.c.calls.front());
    write_file(input_of(vector, folder),
               format_safetensors(input_arrays(d, staged_operands(d, vector.c, x))));
  }
  fs::create_directory(folder / "outputs");
  write_file(folder / kManifestName, format_manifest(manifest));
}

std::vector<std::string> result_names(const Manifest& manifest) {
  const Declaration d = manifest.declaration();
  std::set<Operand> written;
  for (const Vector& vector : manifest.vectors) {
    if (size_of_vector(vector) > kMostElementsForNames && !written.empty()) break;
    const Tensor x = make_input(vector.c.spec, vector.c.calls.front());
    for (const auto& [operand, array] : staged_operands(d, vector.c, x).results)
      written.insert(operand);
  }
  std::vector<std::string> names;
  names.reserve(written.size());
  for (const Operand operand : written) names.push_back(name_in_files(d, operand));
  return names;
}

Recording load_vector(const Declaration& d, const Vector& vector, const fs::path& folder,
                      const fs::path& outputs) {
  const Tensor x = make_input(vector.c.spec, vector.c.calls.front());
  // Angles are not compared: their last bits may differ between machines, as the bounds allow.
  Declaration without_angles = d;
  without_angles.angles = AngleForm::spec;
  RecordedOperands operands = staged_operands(without_angles, vector.c, x);
  const std::string input = input_of(vector, folder);
  for (const auto& [name, array] : input_arrays(d, operands)) {
    if (load_array(fmt::format("{}:{}", input, name)) != array)
      throw InputError(
          fmt::format("{} does not hold the {} that the manifest describes", input, name));
  }

  const std::string file = output_file(outputs / vector.name, operands.results.size());
  for (auto& [operand, result] : operands.results) {
    const std::string tensor = name_in_files(d, operand);
    Array loaded = load_array(file.ends_with(".npy") ? file : fmt::format("{}:{}", file, tensor));
    if (loaded.element != result.element || loaded.shape != result.shape) {
      throw InputError(fmt::format("{} holds {} [{}], and its input makes {} {} [{}]", file,
                                   name(loaded.element), fmt::join(loaded.shape, ", "), tensor,
                                   name(result.element), fmt::join(result.shape, ", ")));
    }
    result = std::move(loaded);
  }
  if (d.takes_k() || static_cast<const DeclaredFeatures&>(d) != DeclaredFeatures())
    return {file, vector.c, x, {}, std::move(operands)};
  Recording recording{file, vector.c, x, x};
  const std::string& y = operands.results.at(Operand::q_out).bytes;
  std::memcpy(recording.y.data(), y.data(), y.size());
  return recording;
}

}  // namespace ropecheck
