#include "engine/gate/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

/// For a pass of a run that a time or a count has ended.
constexpr Index kFewestJudged = 64;

/// A reason may hold a shape, and so differ from case to case.
constexpr std::size_t kMostReasons = 5;

bool is_unproven(const Finding& finding) {
  return !finding.confirmed && may_be_the_machine(finding.reproducer.failure);
}

/// Triton's interpreter truncates to bf16 and misrounds to e4m3, so what goes wrong in those says
/// nothing of the kernel.
void set_aside_the_interpreters(PropertyResult& property, std::vector<std::string>& problems) {
  const auto is_misrounded = [](const Call& call) {
    return call.dtype == DType::bf16 || (call.conversion && size_of(call.conversion->dtype) < 4 &&
                                         call.conversion->dtype != DType::f16);
  };
  const auto is_the_interpreters = [&](const Finding& finding) {
    return is_wrong_output(finding.reproducer.failure.kind) &&
           std::ranges::any_of(finding.reproducer.failing.calls, is_misrounded);
  };
  if (std::erase_if(property.findings, is_the_interpreters) == 0) return;
  property.reason = "Triton's interpreter is itself wrong in bf16 and fp8";
  const std::string problem = property.reason + ": use --emulate, without TRITON_INTERPRET";
  if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
}

void settle(PropertyResult& property, IsEssential is_essential,
            std::vector<std::string>& problems) {
  const bool was_searched = property.is_due || property.coverage.cases > 0;
  const bool judged_nothing = was_searched && property.coverage.judged == 0;
  const std::string why = why_nothing_was_judged(property.coverage);
  if (judged_nothing && is_essential(property.name))
    problems.push_back(fmt::format("{} judged nothing: {}", property.title(), why));
  if (judged_nothing) property.reason = why;
  property.coverage += property.saved;
  if (property.coverage.cases == 0) return;
  for (const Finding& finding : property.findings) {
    if (!is_unproven(finding)) continue;
    property.reason = fmt::format("case {} was cut short once and not again ({})",
                                  finding.case_index, finding.reproducer.failure.detail);
    problems.push_back(fmt::format("{}: {}", property.title(), property.reason));
  }
  std::erase_if(property.findings, is_unproven);

  property.status = property.reason.empty() ? Status::passed : Status::unverified;
  if (!property.waived.empty() && property.reason.empty()) property.status = Status::waived;
  if (property.repeats > 0 && property.findings.empty()) {
    property.reason = fmt::format("{} of {} cases failed, and none gave a new finding",
                                  property.repeats, property.coverage.cases);
  }
  if (!property.findings.empty() || property.repeats > 0) property.status = Status::failed;
}

/// `judged` counts the cases that were not saved ones.
Objection why_too_little(const Result& result, Index judged) {
  if (judged == 0 && result.shard.count > 1 && result.total.cases == result.regressions.run)
    return "this shard has no cases; use fewer shards or a deeper level";
  if (judged == 0)
    return result.total.judged > 0 ? "only saved cases were judged" : "no property judged anything";
  if (result.declaration.is_emulated() && result.total.launches == 0)
    return "the target launched no Triton kernel, so nothing was emulated";
  if (judged >= kFewestJudged || !(result.fuzzing || result.cases_left > 0)) return std::nullopt;
  return fmt::format("the run ended with {} judged, and a pass needs {} cases", judged,
                     kFewestJudged);
}

/// A part of the declaration that only declined cases fell in is a problem, and any decline is a
/// warning.
void account_for_declines(Result& result) {
  const Coverage& total = result.total;
  for (const DeclaredPart& part : total.declined_parts) {
    // Where nothing at all was judged, each part would only repeat that.
    if (total.judged_parts.empty() || std::ranges::binary_search(total.judged_parts, part))
      continue;
    result.problems.push_back(fmt::format(
        "declines left nothing judged for {}: narrow the declaration's {}, or stop declining",
        part.name, part.field));
  }
  std::vector<std::pair<std::string, Index>> reasons(total.declined.begin(), total.declined.end());
  std::ranges::stable_sort(reasons, std::greater{}, &std::pair<std::string, Index>::second);
  if (reasons.size() > kMostReasons) {
    for (; reasons.size() > kMostReasons; reasons.pop_back())
      reasons[kMostReasons - 1].second += reasons.back().second;
    reasons.back().first = "for other reasons";
  }
  for (const auto& [reason, cases] : reasons)
    result.warnings.push_back(
        fmt::format("the target declined {} of {} cases ({})", cases, total.cases, reason));
}

}  // namespace

std::string why_nothing_was_judged(const Coverage& coverage) {
  if (coverage.cases == 0) return "the run ended before any case of it";
  if (!coverage.declined.empty()) {
    const auto& commonest = *std::ranges::max_element(
        coverage.declined, {}, [](const auto& entry) { return entry.second; });
    return fmt::format("the target declined {} of {} cases ({})", coverage.declined_cases(),
                       coverage.cases, commonest.first);
  }
  if (coverage.without_room > 0) return "there was not enough memory";
  if (coverage.compared > 0) return "the bound cannot tell the positions from their neighbours";
  if (coverage.unrelated_calls > 0)
    return "the rotation depends on the length, and no two calls shared one";
  return "no case gave enough to compare";
}

void reach_verdict(Result& result) {
  reach_verdict(result, [](std::string_view name) { return find_property(name).essential; });
}

void reach_verdict(Result& result, IsEssential is_essential) {
  bool failed = false;
  Index judged = 0;
  for (PropertyResult& property : result.properties) {
    judged += property.coverage.judged;
    if (result.declaration.execution == Execution::interpreted)
      set_aside_the_interpreters(property, result.problems);
    settle(property, is_essential, result.problems);
    result.total += property.coverage;
    failed |= property.status == Status::failed;
  }
  if (result.problems.empty() && !failed) {
    if (const Objection reason = why_too_little(result, judged)) result.problems.push_back(*reason);
  }
  account_for_declines(result);
  if (result.total.without_room > 0)
    result.warnings.push_back(fmt::format("there was not enough memory for {} of {} cases",
                                          result.total.without_room, result.total.cases));
  if (result.model && !result.model->guesses.empty()) {
    result.warnings.push_back(
        fmt::format("the verdict rests on {}", fmt::join(result.model->guesses, ", and on ")));
  }
  result.caveats = caveats_of(result);
  result.not_exercised = gaps_of(result);
  result.verdict = result.problems.empty() ? Verdict::passed : Verdict::not_judged;
  if (failed) result.verdict = Verdict::failed;
}

}  // namespace ropecheck
