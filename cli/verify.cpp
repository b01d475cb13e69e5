#include "engine/file_route/verify.hpp"

#include <fmt/core.h>

#include "cli/judging.hpp"
#include "cli/output.hpp"
#include "engine/file_route/dump.hpp"
#include "engine/file_route/vectors.hpp"
#include "engine/gate/verdict.hpp"
#include "reference/io/files.hpp"
#include "report/model.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

struct NormArguments {
  std::optional<std::string> kind;
  std::string weighting = "w";
  std::string order = "before";
  double eps = 0;
  std::string weight;
  std::string bias;

  GivenNorm load() const {
    const auto values = [](const std::string& file) {
      return file.empty() ? std::vector<double>() : load_parameter(file);
    };
    return {parse_name<NormKind>(kind.value_or(""), "norm"),
            parse_name<NormWeight>(weighting, "norm weight"),
            parse_name<NormOrder>(order, "norm order"),
            eps,
            values(weight),
            values(bias)};
  }
};

void add_norm_options(CLI::App& command, CLI::Option* input, NormArguments& norm) {
  CLI::Option* kind =
      add_option(command, "--norm KIND", norm.kind, "The kernel norms too: rms, rms_token or layer")
          ->needs(input);
  kind->needs(add_option(command, "--eps E", norm.eps, "The norm's")->needs(kind));
  add_option(command, "--weight FILE", norm.weight, "The norm's")->needs(kind);
  add_option(command, "--bias FILE", norm.bias, "A LayerNorm's")->needs(kind);
  add_option(command, "--norm-weight FORM", norm.weighting, "w, 1+w or none")
      ->capture_default_str()
      ->needs(kind);
  add_option(command, "--norm-order ORDER", norm.order, "before or after the rotation")
      ->capture_default_str()
      ->needs(kind);
}

struct VerifyArguments : JudgingArguments {
  std::optional<std::string> outputs;
  Dump dump;
  std::string layout = "bshd";
  std::string gain = "applied";
  std::string coordinates = "whole";
  std::vector<std::string> dtype;
  NormArguments norm;
};

Precision announced(const VerifyArguments& arguments, const Precision& declared) {
  const Precision precision =
      parse_precision(arguments.precision.value_or(to_string(declared)), declared);
  fmt::print(arguments.text(), "files {}, precision {}\n", one_line(arguments.target.name),
             to_string(precision));
  return precision;
}

Result verify_folder(const VerifyArguments& arguments) {
  if (arguments.model.source || arguments.model.overrides != Overrides{})
    throw InputError(
        "vectors have their specs in the manifest; a model is for --input and --output");
  std::filesystem::path folder = arguments.target.name;
  if (folder.filename() == kManifestName) folder.remove_filename();
  if (std::error_code error; std::filesystem::is_regular_file(folder, error))
    throw InputError(fmt::format(
        "{} is no folder of vectors; name dumped tensors with --input, --output and --positions",
        folder.string()));
  const Manifest manifest = parse_file(folder / kManifestName, "manifest", parse_manifest);
  const std::filesystem::path outputs = arguments.outputs.value_or(folder / "outputs");
  Declaration declaration = manifest.declaration();
  declaration.precision = announced(arguments, manifest.precision);
  Result result = verify(declaration, std::ssize(manifest.vectors), [&](Index i) {
    return load_vector(declaration, manifest.vectors[i], folder, outputs);
  });
  result.seed = manifest.seed;
  return result;
}

Result verify_dump(VerifyArguments& arguments) {
  arguments.dump.layout = parse_name<Layout>(arguments.layout, "layout");
  arguments.dump.coordinates = parse_name<Coordinates>(arguments.coordinates, "coordinates");
  if (!arguments.dtype.empty()) arguments.dump.dtype = parse_input_types(arguments.dtype).front();
  arguments.target.name = arguments.dump.output;
  std::optional<Model> model;
  Recording recording = load_dump(arguments.dump, [&](int head_dim) {
    if (!arguments.model.source && !arguments.model.overrides.head_dim)
      arguments.model.overrides.head_dim = head_dim;
    return only_spec(model.emplace(model_or_overrides(arguments.model)));
  });
  Declaration declaration = recorded_declaration({}, parse_name<GainPlace>(arguments.gain, "gain"));
  if (arguments.norm.kind) add_norm(arguments.norm.load(), recording, declaration);
  declaration.precision = announced(arguments, {});
  if (arguments.model.source)
    fmt::print(arguments.text(), "{}", model_text(*arguments.model.source, *model, false));
  const std::vector<std::string> doubts = doubts_about(arguments.dump, recording);
  Result result = verify(declaration, 1, [&](Index) { return std::move(recording); });
  for (const std::string& doubt : doubts) {
    if (result.verdict == Verdict::failed) fmt::print(arguments.text(), "hint: {}\n", doubt);
  }
  result.model = model;
  result.caveats = caveats_of(result);
  return result;
}

int verify_command(VerifyArguments arguments) {
  if (arguments.target.name.empty() == arguments.dump.input.empty())
    throw InputError("name a folder of vectors, or else --input, --output and --positions");
  prepare_destinations(arguments.destinations());
  Result result = arguments.dump.input.empty() ? verify_folder(arguments) : verify_dump(arguments);
  end_run(arguments, result);
  return end_command(arguments, {{result}});
}

}  // namespace

void add_verify(CLI::App& app, int& status) {
  auto [command, arguments] =
      add_command(app, status, verify_command, "verify", "Judge a kernel's outputs from files");
  CLI::Option* folder =
      add_option(command, "DIR", arguments.target.name, "A folder that `vectors` wrote");
  add_option(command, "--outputs DIR", arguments.outputs,
             "Where its outputs are (default: DIR/outputs)")
      ->needs(folder);
  CLI::Option* input =
      add_option(command, "--input FILE", arguments.dump.input,
                 "Or one dumped tensor: FILE.npy, FILE.npz[:NAME] or FILE.safetensors[:NAME]");
  input->needs(
      add_option(command, "--output FILE", arguments.dump.output, "What the kernel made of it")
          ->needs(input));
  input->needs(add_option(command, "--positions FILE", arguments.dump.positions,
                          "[tokens], [batch, tokens] or [axes, batch, tokens]")
                   ->needs(input));
  add_option(command, "--coordinates KIND", arguments.coordinates,
             "whole, or real for positions that are floats")
      ->capture_default_str()
      ->needs(input);
  add_option(command, "--layout NAME", arguments.layout, "bshd, bhsd, sbhd, thd or bsd")
      ->capture_default_str()
      ->needs(input);
  add_option(command, "--dtype NAME", arguments.dtype,
             "The kernel's, if the files hold a wider type")
      ->expected(1)
      ->needs(input);
  add_option(command, "--gain WHERE", arguments.gain, kGainHelp)
      ->capture_default_str()
      ->needs(input);
  add_norm_options(command, input, arguments.norm);
  add_model(command, arguments.model, false);
  add_option(command, "--precision P", arguments.precision,
             "How the kernel computes (default: the manifest's, or framework)");
  add_result_files(command, arguments.json, arguments.junit);
  add_verbose(command, arguments);
  command.footer(R"(Examples:
  ropecheck verify vectors/
  ropecheck verify --input x.npy --output y.npy --positions p.npy --model llama-3.1-8b --layout bhsd)");
}

}  // namespace ropecheck
