#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/wording.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kFaultsInFull = 2;
constexpr Index kPrintedLinesAtEachEnd = 4;

std::string indented(const std::vector<std::string>& lines) {
  return fmt::format("  {}\n", fmt::join(lines, "\n  "));
}

std::string property_line(const PropertyResult& property) {
  const Coverage& coverage = property.coverage;
  std::string text = one_line(property.reason);
  if (!property.findings.empty()) {
    text = one_line(summary_of(property.findings.front()));
  } else if (property.status == Status::waived) {
    Index waived = 0;
    for (const auto& [line, cases] : property.waived_cases) waived += cases;
    text = fmt::format("{:>5} of {:>5} cases failed under a waiver", waived, coverage.cases);
  } else if (property.status == Status::passed) {
    text = fmt::format("{:>5} of {:>5} cases judged", coverage.judged, coverage.cases);
    if (coverage.worst_ratio > 0)
      text += fmt::format(", worst error/bound {:.2f}", coverage.worst_ratio);
    if (coverage.bit_different > 0) text += ", not bit-identical";
    if (coverage.bit_different == 0 && coverage.bit_identical > 0) text += ", bit-identical";
    if (coverage.nonfinite_left_plane) text += ", a NaN spreads within its head";
  }
  const std::array labels{"ok", "FAIL", "unverified", "skipped", "waived"};
  return fmt::format("{:<11}{:<17}{}\n", labels.at(static_cast<std::size_t>(property.status)),
                     property.name, text);
}

/// The end of what the kernel printed has its exception, and a sanitizer's report begins with it.
void shorten_kernel_output(std::vector<std::string>& lines) {
  const auto is_printed = [](const std::string& line) { return line.starts_with("| "); };
  const auto first = std::ranges::find_if(lines, is_printed);
  const Index count = std::ranges::count_if(lines, is_printed);
  if (count <= 2 * kPrintedLinesAtEachEnd + 1) return;
  const auto last =
      lines.erase(first + kPrintedLinesAtEachEnd, first + count - kPrintedLinesAtEachEnd - 1);
  *last = fmt::format("| ... {} ...", counted(count - 2 * kPrintedLinesAtEachEnd, "more line"));
}

std::string fault_text(const Fault& fault, const Result& result, Detail detail) {
  const auto [property, finding] = fault.front();
  const bool is_waived = finding->reproducer.failure.waiver != 0;
  std::vector<std::string> lines =
      describe(finding->reproducer, finding->file, target_arguments(result), finding->diagnosis);
  if (detail == Detail::brief) shorten_kernel_output(lines);
  if (const std::string also = also_broken(fault); !also.empty()) lines.push_back(also);
  for (const auto& [its_property, other] :
       std::span(fault).subspan(detail == Detail::all ? 1 : fault.size()))
    lines.push_back(one_line(fmt::format("case of {}: {}", its_property->title(),
                                         other->file.empty() ? other->origin : other->file)));
  if (is_waived) lines.push_back("waived because: " + one_line(result.reason_for(*finding)));
  return fmt::format("\n{} {}   {}\n{}", is_waived ? "WAIVED" : "FAIL", one_line(property->title()),
                     history_of(*finding), indented(lines));
}

std::string findings_text(const Result& result, std::vector<Finding> PropertyResult::*list,
                          Detail detail) {
  std::string text;
  const std::vector<Fault> faults = faults_of(result, list);
  const std::size_t in_full =
      detail == Detail::all ? SIZE_MAX : (list == &PropertyResult::waived ? 0 : kFaultsInFull);
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const auto [property, finding] = faults[i].front();
    text += i < in_full ? fault_text(faults[i], result, detail)
                        : fmt::format("{}{} {}   {}\n", i == in_full ? "\n" : "",
                                      list == &PropertyResult::waived ? "WAIVED" : "FAIL",
                                      one_line(property->title()), one_line(summary_of(*finding)));
  }
  return text;
}

std::string properties_text(const Result& result) {
  std::string text = "\n";
  std::string layer_type;
  for (const PropertyResult& property : result.properties) {
    if (property.layer_type != layer_type)
      text += fmt::format("{}{} layers:\n", layer_type.empty() ? "" : "\n",
                          one_line(property.layer_type));
    layer_type = property.layer_type;
    text += property_line(property);
  }
  return text;
}

std::string limits_text(const Result& result) {
  const Coverage& total = result.total;
  std::string text;
  if (total.resolved_tokens > 0) {
    text += fmt::format("reached: position {}, {} in a row, {} elements of q, {} on one instance\n",
                        total.farthest_resolved, counted(total.most_tokens, "token"),
                        total.most_elements, counted(total.most_calls, "call"));
  }
  if (total.slow_tokens > 0) {
    text += fmt::format(
        "unverified: {} on an axis, or under a schedule, that turns too slowly for the dtype to "
        "tell neighbours apart\n",
        counted(total.slow_tokens, "token"));
  }
  if (total.nearest_too_far) {
    text += fmt::format(
        "unverified: {} that this precision cannot tell from their neighbours, the nearest at "
        "position {}\n",
        counted(total.unresolved_tokens - total.slow_tokens, "token"), *total.nearest_too_far);
  }
  if (total.unverified > 0) {
    text += fmt::format("unverified: {} of {} elements, which met a NaN or Inf or may overflow\n",
                        total.unverified, total.unverified + total.compared);
  }
  if (total.ambiguous_calls > 0) {
    text += fmt::format(
        "unverified: some frequencies in {}, where a rounding can tip the schedule either way\n",
        counted(total.ambiguous_calls, "call"));
  }
  if (total.unrelated_calls > 0) {
    text += fmt::format(
        "left out of relations: {}, judged alone since another length means another rotation\n",
        counted(total.unrelated_calls, "call"));
  }
  if (total.refused_empty > 0) {
    text += fmt::format(
        "note: the kernel refused {}; declare empty as required to make that a finding\n",
        counted(total.refused_empty, "empty call"));
  }

  std::map<std::string, std::vector<std::string_view>> gaps;
  for (const Gap& gap : result.not_exercised) gaps[gap.reason].push_back(gap.feature);
  for (const auto& [reason, features] : gaps) {
    text += fmt::format("not exercised ({}): {}\n", reason, fmt::join(features, ", "));
  }
  return text;
}

std::string regressions_text(const Result& result) {
  const auto& [run, left_out] = result.regressions;
  std::string text =
      run == 0 ? "" : fmt::format("regressions: {} ran first\n", counted(run, "saved case"));
  for (const std::string& line : left_out)
    text += fmt::format("regression left out: {}\n", one_line(line));
  return text;
}

std::string fuzzing_text(const Result& result) {
  if (!result.fuzzing) return "";
  const Fuzzing& fuzzing = *result.fuzzing;
  std::string text = fmt::format(
      "{} by {} and error/bound, at {:.0f} cases a second in each of {}\n",
      fuzzing.interrupted ? "interrupted; guided" : "guided",
      fuzzing.has_code_coverage ? "the kernel's coverage, case features" : "case features",
      static_cast<double>(result.total.cases) / result.seconds / fuzzing.jobs,
      counted(fuzzing.jobs, "job"));
  text += fmt::format("corpus: {}, from {} to {}", one_line(fuzzing.corpus), fuzzing.corpus_before,
                      counted(fuzzing.corpus_after, "file"));
  if (!fuzzing.unusable.empty())
    text += fmt::format("; left alone as damaged or not for this run: {}, such as {}",
                        counted(std::ssize(fuzzing.unusable), "file"),
                        one_line(fuzzing.unusable.front()));
  return text + "\n";
}

std::string_view label_of(Verdict verdict) {
  return name_list("PASSED", "FAILED", "NOT JUDGED").at(static_cast<std::size_t>(verdict));
}

}  // namespace

std::string text_heading(std::string_view target, std::string_view level, std::uint64_t seed,
                         const Precision& precision) {
  return fmt::format("seed {}, level {}, target {}, precision {}{}\n", seed, level,
                     one_line(target), to_string(precision),
                     precision.intrinsics ? " (a model of GPU intrinsics, not a guarantee)" : "");
}

std::string verdict_text(const Result& result) {
  std::map<Status, Index> counts;
  for (const PropertyResult& property : result.properties) ++counts[property.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name(status)));
  if (parts.empty()) return fmt::format("{}: nothing ran\n", label_of(result.verdict));
  const auto [index, count] = result.shard;
  const bool is_qualified = result.verdict == Verdict::passed && !result.caveats.empty();
  const std::string caveats =
      is_qualified ? one_line(fmt::format("; rests on: {}", fmt::join(result.caveats, "; "))) : "";
  return fmt::format(
      "{}{}{}: properties {}; {} run, {} declined, in {:.1f} s{}\n", label_of(result.verdict),
      result.declaration.is_emulated() ? " (emulated)" : "",
      count > 1 ? fmt::format(" (shard {} of {})", index, count) : "", fmt::join(parts, ", "),
      counted(result.total.cases, "case"), result.total.declined_cases(), result.seconds, caveats);
}

std::string text_report(const Result& result, Detail detail) {
  // A pass is worth what it covered, so that is always shown.
  if (faults_of(result).empty()) detail = Detail::all;
  std::string text = (detail == Detail::all ? properties_text(result) : "") +
                     findings_text(result, &PropertyResult::waived, detail) +
                     findings_text(result, &PropertyResult::findings, detail) + "\n" +
                     regressions_text(result) +
                     (detail == Detail::all ? limits_text(result)
                                            : "--verbose shows every property and saved case\n") +
                     fuzzing_text(result);
  for (const std::string& note : result.notes) text += fmt::format("note: {}\n", one_line(note));
  for (const std::string& warning : result.warnings)
    text += fmt::format("warning: {}\n", one_line(warning));
  for (const std::string& problem : result.problems)
    text += fmt::format("problem: {}\n", one_line(problem));
  return text + verdict_text(result);
}

std::string text_ending(const Results& results) {
  std::string text;
  for (const Waiver& waiver : results.unused_waivers)
    text += fmt::format("warning: {}\n", unused_waiver_text(results, waiver));
  if (results.runs.size() == 1) return text;
  text += "\n";
  for (const Result& run : results.runs)
    text += fmt::format("{:<12}{}\n", label_of(run.verdict), title_of(run));
  return text;
}

std::string text_found(const Finding& finding) {
  return fmt::format("found: {} ({})\n", one_line(summary_of(finding)), one_line(finding.file));
}

std::string text_lost(const Reproducer& reproducer, std::string_view file,
                      std::string_view target) {
  return fmt::format("\nropecheck: FAIL {}, not shrunk\n{}", reproducer.property,
                     indented(describe(reproducer, file, target)));
}

std::string text_replay(const Reproducer& reproducer, const std::optional<Diagnosis>& if_failed,
                        const Coverage& coverage) {
  if (if_failed)
    return fmt::format("FAIL {}\n{}", reproducer.property,
                       indented(describe(reproducer, "", "", *if_failed)));
  return fmt::format("ok {}, worst error/bound {:.2f}\n{}", reproducer.property,
                     coverage.worst_ratio, indented(describe_input(reproducer)));
}

}  // namespace ropecheck
