#include "engine/file_route/vectors.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/feature_options.hpp"
#include "harness/cases/limits.hpp"
#include "harness/cases/model_fit.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

struct VectorsArguments {
  std::string folder;
  ModelArguments model;
  std::vector<std::string> dtypes;
  std::string precision = "framework";
  std::string angles = "spec";
  std::string gain = "applied";
  Declaration declared;
  std::optional<Index> max_position;
  std::optional<std::uint64_t> seed;
  Index cases = 64;
  Index most_elements = Index{1} << 22;
};

/// One for each type of layer, or one for generated specs.
std::vector<Declaration> declarations_for(const VectorsArguments& arguments) {
  Declaration declaration = arguments.declared;
  declaration.precision = parse_precision(arguments.precision);
  declaration.gain = parse_name<GainPlace>(arguments.gain, "gain");
  declaration.angles = parse_name<AngleForm>(arguments.angles, "form of angles");
  declaration.strides = Strides::dense;
  declaration.is_recorded = true;
  declaration.position_form = recorded_position_form(declaration);
  if (indexes_by_position(declaration.angles))
    throw InputError("--angles must be spec, frequencies or cos_sin");
  if (!arguments.dtypes.empty()) declaration.dtypes = parse_input_types(arguments.dtypes);
  declaration.max_position = arguments.max_position.value_or(declaration.max_position);
  validate_limits(declaration);
  const Overrides& given = arguments.model.overrides;
  const bool is_open = !arguments.model.source && given.pairing &&
                       given == Overrides{.head_dim = given.head_dim, .pairing = given.pairing};
  if (is_open) {
    declaration.pairings = {*given.pairing};
    if (given.head_dim) declaration.head_dims = {*given.head_dim};
    declaration.partial = !declaration.nope.empty();
    validate(declaration);
    return {declaration};
  }
  std::vector<Declaration> all;
  const Model model = model_or_overrides(arguments.model);
  for (const Layer& layer : model.layers) {
    declaration.spec = layer.spec;
    declaration.pairings = {layer.spec.pairing};
    if (!arguments.max_position && layer.spec.max_position_embeddings != 0)
      declaration.max_position = last_position(layer.spec);
    validate_features(declaration);
    all.push_back(narrowed(declaration, layer));
  }
  return all;
}

std::string task_for(const Manifest& manifest) {
  if (manifest.tensors == Tensors::q && manifest.declared == DeclaredFeatures())
    return "rotate `x` at `positions` and save the result as `y`";
  return fmt::format("run the kernel and save `{}`", fmt::join(result_names(manifest), "`, `"));
}

int vectors_command(const VectorsArguments& arguments) {
  const std::uint64_t seed = seed_or_random(arguments.seed);
  const Manifest manifest =
      choose_vectors(declarations_for(arguments), {seed, arguments.cases, arguments.most_elements});
  write_vectors(manifest, arguments.folder);
  fmt::print(
      "seed {0}: wrote {1} to {2}\nFor each inputs/NAME.safetensors, {3} in\n"
      "outputs/NAME.safetensors. Each spec is in manifest.json. Then run:\n  ropecheck verify "
      "{2}\n",
      seed, counted(std::ssize(manifest.vectors), "vector"),
      one_line(shell_quoted(arguments.folder)), task_for(manifest));
  return kExitPassed;
}

}  // namespace

void add_vectors(CLI::App& app, int& status) {
  auto [vectors, arguments] = add_command(app, status, vectors_command, "vectors",
                                          "Write inputs for a kernel that cannot be called");
  add_option(vectors, "DIR,-o,--output", arguments.folder, "The folder to write")->required();
  add_model(vectors, arguments.model, false);
  add_list_option(vectors, "--dtype", arguments.dtypes, "The kernel's (default: f32)");
  add_option(vectors, "--precision P", arguments.precision, "How the kernel computes")
      ->capture_default_str();
  add_option(vectors, "--angles FORM", arguments.angles,
             "What the kernel takes: spec, frequencies or cos_sin")
      ->capture_default_str();
  add_option(vectors, "--max-position N", arguments.max_position,
             "The highest (default: the model's, or 131071)")
      ->check(CLI::Range(Index{1}, kPositionLimit).description(""));
  add_option(vectors, "--gain WHERE", arguments.gain, kGainHelp)->capture_default_str();
  add_option(vectors, "--max-batch N", arguments.declared.max_batch, "The most rows in a call");
  add_option(vectors, "--max-tokens N", arguments.declared.max_tokens, "The most tokens in a row");
  add_option(vectors, "--max-heads N", arguments.declared.max_heads, "The most heads");
  add_option(vectors, "--token-multiple N", arguments.declared.token_multiple,
             "Rows are multiples of it");
  add_option(vectors, "--cases N", arguments.cases, "How many, besides a few large ones")
      ->check(CLI::Range(1, 4096).description(""))
      ->capture_default_str();
  add_option(vectors, "--max-elements N", arguments.most_elements, "The largest tensor")
      ->check(CLI::Range(2, 1 << 26).description(""))
      ->capture_default_str();
  add_seed(vectors, arguments.seed);
  add_feature_options(vectors, arguments.declared);
  vectors.footer(R"(With --pairing and no model or base, bases and head sizes vary.

Examples:
  ropecheck vectors vectors/ --model llama-3.1-8b --dtype bf16
  ropecheck vectors vectors/ --pairing interleaved --head-dim 64 --angles cos_sin
  ropecheck vectors vectors/ --model qwen3-8b --tensors qkv --norm rms --cache-layout nhd)");
}

}  // namespace ropecheck
