#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/python_targets.hpp"
#include "engine/comparison/exported.hpp"
#include "engine/comparison/models.hpp"
#include "reference/config/model.hpp"
#include "report/comparison.hpp"
#include "report/model.hpp"

namespace ropecheck {
namespace {

struct SpecArguments {
  ModelArguments model;
  std::optional<std::string> against;
  std::string json;
};

bool is_onnx(const std::string& source) { return source.ends_with(".onnx"); }

Export load_onnx(const std::string& file) {
  PythonHelper helper(python_command({"--onnx"}));
  return read_exported(helper, file);
}

/// The overrides are of the first that is no ONNX file.
int compare_command(const SpecArguments& arguments, std::string first, std::string second) {
  require(!is_onnx(first) || !is_onnx(second),
          "an ONNX file is compared with the config that it came from");
  if (is_onnx(second)) std::swap(first, second);
  const Overrides& overrides = arguments.model.overrides;
  const Comparison comparison = is_onnx(first)
                                    ? compare(load_onnx(first), load_model(second, overrides))
                                    : compare(load_model(first, overrides), load_model(second));
  fmt::print(text_stream({arguments.json}), "{}",
             comparison_report_text(first, second, comparison));
  if (!arguments.json.empty())
    deliver(arguments.json, comparison_report(first, second, comparison));
  return comparison.differences.empty() ? kExitPassed : kExitFindings;
}

int spec_command(const SpecArguments& arguments) {
  const std::string& source = arguments.model.source.value();
  if (arguments.against) return compare_command(arguments, source, *arguments.against);
  require(!is_onnx(source) || arguments.model.overrides == Overrides{},
          "an ONNX file is measured, and takes no overrides");
  const Model model = is_onnx(source) ? measured_model(load_onnx(source))
                                      : load_model(source, arguments.model.overrides);
  fmt::print(text_stream({arguments.json}), "{}", model_text(source, model, true));
  if (!arguments.json.empty()) deliver(arguments.json, spec_report(model));
  return kExitPassed;
}

}  // namespace

void add_spec(CLI::App& app, int& status) {
  auto [spec, arguments] = add_command(app, status, spec_command, "spec",
                                       "Say which RoPE a model wants, and what was assumed");
  CLI::Option* model = add_option(spec, "MODEL", arguments.model.source, kModelHelp)->required();
  add_option(spec, "--against MODEL", arguments.against,
             "Say whether this one means the same rotation, and exit 1 if not. Either may be an "
             ".onnx file");
  add_option(spec, "--json FILE", arguments.json,
             "Write it as JSON, with the frequencies; - is standard output");
  add_overrides(spec, model, arguments.model.overrides);
  spec.footer(R"(Examples:
  ropecheck spec gpt-oss
  ropecheck spec path/to/config.json --pairing interleaved --json spec.json
  ropecheck spec model.gguf --against config.json)");
}

}  // namespace ropecheck
