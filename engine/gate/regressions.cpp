#include "engine/gate/regressions.hpp"

#include <fmt/core.h>

#include "harness/cases/case_file.hpp"

namespace ropecheck {

std::vector<SavedCase> load_regressions(const std::filesystem::path& folder) {
  std::vector<SavedCase> cases;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, error)) {
    const std::filesystem::path& file = entry.path();
    if (file.extension() == ".json" && !file.filename().string().starts_with('.'))
      cases.push_back({file, load_case(file)});
  }
  if (error)
    throw InputError(
        fmt::format("cannot read the regressions in {}: {}", folder.string(), error.message()));
  std::ranges::sort(cases, {}, &SavedCase::file);
  return cases;
}

Regressions run_regressions(Target& target, const Conditions& conditions,
                            std::span<const SavedCase> cases,
                            const std::function<PropertyResult*(std::string_view)>& result_for) {
  Regressions regressions;
  for (auto [file, reproducer] : cases) {
    PropertyResult* result = nullptr;
    Outcome outcome;
    try {
      require(!reproducer.in_a_model, "it is of a whole model");
      result = result_for(reproducer.property);
      outcome = replay(target, reproducer, conditions.timeout, conditions.waivers);
    } catch (const InputError& error) {
      regressions.left_out.push_back(fmt::format("{}: {}", file, error.what()));
      continue;
    }
    ++regressions.run;
    result->saved += outcome.coverage;
    if (!outcome.failure) continue;

    const int waiver = outcome.failure->waiver;
    if (waiver != 0) ++result->waived_cases[waiver];
    (waiver != 0 ? result->waived : result->findings)
        .push_back({.reproducer = reproducer,
                    .confirmed = true,

                    .file = file,
                    .origin = file});
  }
  return regressions;
}

}  // namespace ropecheck
