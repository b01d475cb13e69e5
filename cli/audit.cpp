#include "engine/audit/audit.hpp"

#include <fmt/core.h>

#include "cli/judging.hpp"
#include "cli/progress_line.hpp"
#include "cli/targets.hpp"
#include "cli/whole_model.hpp"
#include "engine/audit/scenarios.hpp"
#include "report/model.hpp"
#include "report/text.hpp"

namespace ropecheck {
namespace {

struct AuditArguments : JudgingArguments {
  LoadingArguments loading;
  std::string level = "standard";
};

Model model_to_follow(const ModelArguments& given, const audit::ModelTraits& traits) {
  if (given.source) return load_model(*given.source, given.overrides);
  try {
    return read_model(traits.config, given.overrides);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", traits.config_name, error.what()));
  }
}

int audit_command(const AuditArguments& arguments) {
  refuse_an_export(arguments.target.name, "an audit runs a transformers model");
  prepare_destinations(arguments.destinations());
  for (const std::string& name : arguments.only) audit::find_family(name);
  // The Python package keeps what is printed until the end, and lends its own stream for progress.
  const std::vector<int>& attach = arguments.target.attach;
  const ProgressLine line(attach.empty() ? STDERR_FILENO : attach[2],
                          ProgressLine::kLogEveryHalfMinute);
  const audit::Options options{
      .level = parse_name<Level>(arguments.level, "level"),
      .seed = seed_or_random(arguments.seed),
      .precision = parse_precision(arguments.precision.value_or("framework")),
      .only = arguments.only,
      .on_progress = [&](std::string_view family, Index done, Index total) {
        line.show(fmt::format("{:3}%  {}", 100 * done / total, family));
      }};
  fmt::print(arguments.text(), "{}",
             text_heading(arguments.target.name, arguments.level, options.seed, options.precision));
  std::fflush(arguments.text());
  line.show("loading the model");
  WholeModel whole(arguments.target, arguments.loading, arguments.timeout);
  const Model model = model_to_follow(arguments.model, whole.watched().traits());
  line.show("");
  fmt::print(arguments.text(), "{}",
             model_text(arguments.model.source.value_or(whole.watched().traits().config_name),
                        model, false));
  Results results{{audit::run(whole.watched(), model, options)}};
  line.show("");
  Result& result = results.runs.front();
  result.target_flags = arguments.loading.flags();
  save_findings(result, arguments.findings);
  end_run(arguments, result);
  return end_command(arguments, results);
}

}  // namespace

void add_audit(CLI::App& app, int& status) {
  auto [audit, arguments] = add_command(app, status, audit_command, "audit",
                                        "Check the RoPE inside a whole transformers model");
  add_target(audit, arguments.target)
      ->description("A folder, a name, a config.json, a preset, or mine.py:make_model");
  add_option(audit, "--level LEVEL", arguments.level, "quick, standard or deep")
      ->capture_default_str();
  add_option(audit, "--precision P", arguments.precision,
             "Judge at this precision (default: framework)");
  add_list_option(audit, "--only", arguments.only, "Run just this family of scenarios");
  add_seed(audit, arguments.seed);
  add_option(audit, "--timeout SECONDS", arguments.timeout,
             "Seconds for one scenario (default: 600)")
      ->check(between(0.01, 86400));
  add_result_files(audit, arguments.json, arguments.junit);
  add_findings(audit, arguments.findings);
  add_verbose(audit, arguments);
  add_loading(audit, arguments.loading);
  add_model(audit, arguments.model, false);
  audit.get_option("--model")->description("What it should follow (default: its own config)");
  audit.footer(R"(Examples:
  ropecheck audit path/to/model               with its weights, or tiny if it has only a config
  ropecheck audit mine.py:make_model          as that function patches, casts and returns it
  ropecheck audit converted --model original  against another config than its own)");
}

}  // namespace ropecheck
