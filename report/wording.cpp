#include "report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/utf.hpp>

#include "harness/cases/oddity.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostPositionsShown = 12;
constexpr Index kMostValuesShown = 8;
constexpr Index kMostCallsShown = 6;
constexpr Index kMostListed = 4;

using Phrases = std::vector<std::string>;

std::string joined(const Phrases& phrases) { return fmt::format("{}", fmt::join(phrases, ", ")); }

std::string dimensions_text(const std::vector<Dimension>& dimensions) {
  Phrases phrases;
  for (const Dimension dimension : dimensions) phrases.emplace_back(name(dimension));
  return fmt::format("({})", joined(phrases));
}

std::string positions_text(const Call& call, const std::vector<Index>& positions) {
  if (std::ssize(positions) > kMostPositionsShown) {
    const auto [lowest, highest] = std::ranges::minmax(positions);
    return fmt::format("within {} to {}", lowest, highest);
  }
  const std::vector<Index> starts = call.boundaries();
  Phrases axes;
  for (auto axis = positions.begin(); axis != positions.end(); axis += starts.back()) {
    Phrases rows;
    for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
      rows.push_back(fmt::format("[{}]", fmt::join(axis + start[0], axis + start[1], ", ")));
    }
    axes.push_back(fmt::format("[{}]", joined(rows)));
  }
  return axes.size() == 1 ? axes.front() : fmt::format("by axis [{}]", joined(axes));
}

void describe_view(std::string_view tensor, const View& view, Phrases& phrases) {
  if (!view.order.empty())
    phrases.push_back(fmt::format("{} stored as {}", tensor, dimensions_text(view.order)));
  for (const Dimension dimension : all_values<Dimension>()) {
    const Index padding = view.padding.at(static_cast<std::size_t>(dimension));
    if (padding != 0)
      phrases.push_back(
          fmt::format("{} stride of {} padded by {}", name(dimension), tensor, padding));
  }
  if (view.gap != 0) phrases.push_back(fmt::format("{} misaligned by {}", tensor, view.gap));
}

void describe_storage(const Storage& storage, Phrases& phrases) {
  if (storage.in_place) phrases.emplace_back("in place");
  if (storage.fused) phrases.emplace_back("one fused buffer");
  if (!storage.broadcast.empty())
    phrases.push_back("broadcast over " + dimensions_text(storage.broadcast));
  for (std::size_t i = 0; i < 3; ++i) {
    const std::string tensor(1, "qkv"[i]);
    describe_view(tensor, storage.inputs.at(i), phrases);
    describe_view(tensor + "_out", storage.outputs.at(i), phrases);
  }
  describe_view("positions", storage.positions, phrases);
}

void describe_features(FeaturePart part, const Call& call, Phrases& phrases) {
  for (const Feature* feature : all_features()) {
    if (feature->info().part == part && feature->is_used(call))
      phrases.push_back(feature->describe(call));
  }
}

std::string data_text(const Data& data) {
  if (data.pattern == Pattern::unit) return "every plane (1, 0)";
  if (data.pattern != Pattern::given) return fmt::format("{} data", name(data.pattern));
  if (data.values.empty() || std::ssize(data.values) > kMostValuesShown)
    return "data as in the file";
  return fmt::format("x = [{:.5g}]", fmt::join(data.values, ", "));
}

std::string describe_call(const Call& call) {
  if (call.operation == Operation::truncate) return "truncate to " + counted(call.keep, "token");
  if (call.operation == Operation::shift) {
    return fmt::format("shift out {} after the first {}", counted(call.count, "token"), call.keep);
  }
  if (call.operation == Operation::evict)
    return fmt::format("evict {} after the first {}", counted(call.count, "token"), call.keep);
  Phrases phrases{
      (call.operation == Operation::append ? "append " : "") + std::string(name(call.dtype)),
      fmt::format("batch {}", call.batch), counted(call.sent_tokens(), "token"),
      call.k_heads == 0
          ? counted(call.q_heads, "head")
          : fmt::format("{} q and {}", call.q_heads, counted(call.k_heads, "k head"))};
  describe_features(FeaturePart::shape, call, phrases);
  if (!call.left_padding.empty())
    phrases.push_back(fmt::format("left padding [{}]", fmt::join(call.left_padding, ", ")));
  if (!call.positions.empty() && !call.grid)
    phrases.push_back("positions " + positions_text(call, call.positions));
  if (!call.second_positions.empty() && !call.grid)
    phrases.push_back("then " + positions_text(call, call.second_positions));
  describe_features(FeaturePart::contents, call, phrases);
  describe_features(FeaturePart::types, call, phrases);
  describe_storage(call.storage, phrases);
  phrases.push_back(data_text(call.data));
  return joined(phrases);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* start = next;
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, text.end());
    const bool control = (code < 0x20 && code != '\n') || (code >= 0x7F && code < 0xA0);
    if (!control && code != 0xFFFE && code != 0xFFFF &&
        boost::locale::utf::is_valid_codepoint(code)) {
      result.append(start, next);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    }
  }
  // GitHub Actions takes this for a command, anywhere in a line.
  return boost::replace_all_copy(result, "##[", "##\\x5b");
}

std::string one_line(std::string_view text) {
  return boost::replace_all_copy(printable(text), "\n", "\\n");
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+./:,=@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + boost::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const Schedule& schedule) {
  Phrases phrases;
  visit_given(schedule, [&]<class T>(std::string_view key, const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      phrases.push_back(fmt::format("{} {}", key, value));
    } else if (std::ssize(value) <= kMostListed) {
      phrases.push_back(fmt::format("{} [{:.6g}]", key, fmt::join(value, ", ")));
    } else {
      phrases.push_back(fmt::format("{} [{:.6g}, ..., {:.6g}]", key, value.front(), value.back()));
    }
  });
  return fmt::format("schedule {}{}{}", name(schedule.kind), phrases.empty() ? "" : ": ",
                     joined(phrases));
}

std::string describe(const Spec& spec) {
  Phrases phrases{fmt::format("{} pairing", name(spec.pairing)),
                  fmt::format("head_dim {}", spec.head_dim)};
  if (spec.rotary_dim != spec.head_dim) {
    phrases.push_back(fmt::format("rotary_dim {}{}", spec.rotary_dim,
                                  spec.window == Window::tail ? " at the tail" : ""));
  }
  phrases.push_back(fmt::format("base {}", spec.base));
  if (spec.sign == Sign::reversed) phrases.emplace_back("reversed sign");
  if (spec.axis_count() > 1) phrases.push_back(fmt::format("{} axes", name(spec.axes)));
  if (const auto& list = rule_of(spec.axes).list)
    phrases.back() += fmt::format(" [{}]", fmt::join(spec.*list->member, ", "));
  if (spec.max_position_embeddings != 0)
    phrases.push_back(fmt::format("max_position_embeddings {}", spec.max_position_embeddings));
  return joined(phrases);
}

std::vector<std::string> describe(const Case& c) {
  Phrases spec{describe(c.spec)};
  if (c.shift != 0) spec.push_back(fmt::format("shift {}", c.shift));
  if (c.chunk != 1) spec.push_back(fmt::format("chunks of {}", c.chunk));
  if (c.table_dtype) spec.push_back(fmt::format("table in {}", name(*c.table_dtype)));
  std::vector<std::string> lines{joined(spec)};
  if (c.spec.schedule.is_scaled()) lines.push_back(describe(c.spec.schedule));
  for (Index i = 0; i < std::ssize(c.calls); ++i) {
    const Index hidden = std::ssize(c.calls) - kMostCallsShown;
    if (i == 1 && hidden > 0) {
      lines.push_back(fmt::format("... {} ...", counted(hidden, "more call")));
      i += hidden;
    }
    lines.push_back(describe_call(c.calls[i]));
  }
  return lines;
}

std::string history_of(const Finding& finding) {
  if (!finding.origin.empty()) return "in " + one_line(finding.origin);
  return fmt::format("case {}, {}", finding.case_index,
                     finding.confirmed
                         ? "shrunk in " + counted(finding.shrink_steps, "step")
                         : "seen, but not on every run: suspect a race or uninitialised memory");
}

std::vector<Fault> faults_of(const Result& result, std::vector<Finding> PropertyResult::*list) {
  std::vector<Fault> faults;
  for (const PropertyResult& property : result.properties) {
    for (const Finding& finding : property.*list) {
      const auto same = std::ranges::find_if(faults, [&](const Fault& fault) {
        const Finding& first = *fault.front().finding;
        const std::string& key = finding.diagnosis.key;
        return key == first.diagnosis.key &&
               finding.reproducer.failure.waiver == first.reproducer.failure.waiver &&
               (!key.empty() || finding.reproducer.failure.same_as(first.reproducer.failure));
      });
      (same != faults.end() ? *same : faults.emplace_back()).push_back({&property, &finding});
    }
  }
  for (Fault& fault : faults) {
    std::ranges::stable_sort(fault, {},
                             [](const PropertyFinding& each) { return !each.finding->confirmed; });
  }
  return faults;
}

std::string summary_of(const Finding& finding) {
  const Failure& failure = finding.reproducer.failure;
  if (!finding.diagnosis.cause.empty()) return finding.diagnosis.cause;
  return failure.kind < FailureKind::error
             ? "expected: " + failure.claim
             : failure.detail.substr(0, failure.detail.find_first_of(";\n"));
}

std::string also_broken(const Fault& fault) {
  Phrases titles;
  for (const PropertyFinding& each : fault) {
    const std::string title = one_line(each.property->title());
    if (each.property != fault.front().property && std::ranges::count(titles, title) == 0)
      titles.push_back(title);
  }
  return titles.empty() ? "" : "also breaks: " + joined(titles);
}

std::string title_of(const Result& result) {
  return one_line(result.target + (result.model_name.empty() ? "" : " on " + result.model_name) +
                  (result.declaration.is_emulated() ? " (emulated)" : ""));
}

std::string unused_waiver_text(const Results& results, const Waiver& waiver) {
  const bool is_shard = results.runs.front().shard.count > 1;
  return one_line(fmt::format(
      "the waiver at {}:{} matched no failure{} ({})", results.project_file, waiver.line,
      is_shard ? " in this shard" : "; remove it if the fault is mended", waiver.reason));
}

std::string target_arguments(std::string_view name, bool is_emulated) {
  return shell_quoted(name) + (is_emulated ? " --emulate" : "");
}

std::vector<std::string> describe_input(const Reproducer& reproducer) {
  std::vector<std::string> lines = describe(reproducer.failing);
  if (!reproducer.in_a_model) return lines;
  const auto& [layer, has_rope, scenario] = *reproducer.in_a_model;
  if (!has_rope) lines = {"no RoPE", ""};
  lines.front() = fmt::format("layer {}: {}", one_line(layer), lines.front());
  lines.back() =
      fmt::format("{}, {}", name(reproducer.failing.calls.front().dtype), describe(scenario));
  return lines;
}

std::vector<std::string> describe(const Reproducer& reproducer, std::string_view file,
                                  std::string_view target, const Diagnosis& diagnosis) {
  std::vector<std::string> lines = describe_input(reproducer);
  if (!reproducer.earlier.empty()) {
    lines.push_back(fmt::format("after {} in the same process",
                                counted(std::ssize(reproducer.earlier), "earlier case")));
  }
  // Where the kernel gave no answer, what happened says it all.
  if (reproducer.failure.kind < FailureKind::error)
    lines.push_back("expected: " + one_line(reproducer.failure.claim));
  Phrases detail;
  boost::split(detail, printable(reproducer.failure.detail), [](char c) { return c == '\n'; });
  // A kernel's own lines are set off, so that none can pass for one of ours.
  for (const std::string& line : detail)
    lines.push_back(&line == &detail.front() ? line : "| " + line);
  if (!diagnosis.cause.empty()) lines.push_back("cause: " + one_line(diagnosis.cause));
  if (!diagnosis.measured.empty()) lines.push_back("measured: " + diagnosis.measured);
  if (!diagnosis.advice.empty()) lines.push_back("to mend it: " + diagnosis.advice);
  if (const Objection odd = reproducer.in_a_model ? Objection{} : oddity(reproducer.failing))
    lines.push_back(
        fmt::format("note: this spec is odd: it has {}, which real models do not", *odd));
  if (diagnosis.needs_views) {
    lines.emplace_back(
        "note: these tensors are not dense; if the kernel needs them so, declare its strides");
  }
  if (!file.empty()) {
    lines.push_back(
        one_line(fmt::format("replay: ropecheck replay {} {}", shell_quoted(file), target)));
  }
  return lines;
}

}  // namespace ropecheck
