#include "report/accuracy_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/wording.hpp"

namespace ropecheck {
namespace {

std::string grouped(Index count) {
  std::string digits = std::to_string(count);
  for (Index place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string small(double value) { return value == 0 ? "0" : fmt::format("{:.1e}", value); }
std::string large(double value) {
  return value < 1000 ? fmt::format("{:.2f}", value) : fmt::format("{:.1e}", value);
}

std::string label_of(const Series& series) {
  return fmt::format("{} in {}", series.title(), name(series.dtype));
}

/// "0–3, 7".
std::string ranges_text(const std::vector<int>& planes) {
  std::vector<std::string> parts;
  for (auto first = planes.begin(); first != planes.end();) {
    auto last = first;
    while (last + 1 != planes.end() && last[1] == *last + 1) ++last;
    parts.push_back(first == last ? std::to_string(*first) : fmt::format("{}–{}", *first, *last));
    first = last + 1;
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string safe_text(Index safe, Index length, Index context) {
  if (safe == context) return "all " + grouped(safe);
  return (safe == length ? "at least " : "") + grouped(safe);
}

std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t kMostNamed = 3;
  if (items.size() <= kMostNamed) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(items).first(kMostNamed), ", "),
                     items.size() - kMostNamed);
}

struct Standing {
  std::vector<std::string> broken;
  std::vector<std::string> unfinished;
  Index all = 0;
  Index over = 0;
  const Series* first_over = nullptr;
  bool is_measured = false;
  bool is_sampled = false;

  void add(const Series& series, Index context) {
    ++all;
    const std::optional<Measured>& measured = series.measured;
    const Index length = measured ? measured->length : context;
    is_measured |= measured.has_value();
    is_sampled |= measured && measured->sampled.positions > 0;
    if (measured && measured->finding) {
      broken.push_back(fmt::format("{} at position {}", label_of(series),
                                   grouped(measured->finding->case_index)));
    }
    if (series.safe_context() < length) {
      ++over;
      if (first_over == nullptr || series.safe_context() < first_over->safe_context())
        first_over = &series;
    } else if (length < context) {
      unfinished.push_back(label_of(series));
    }
  }
};

}  // namespace

std::string title_of(const Accuracy& accuracy) {
  return "RoPE accuracy" + (accuracy.model_name.empty() ? "" : " for " + accuracy.model_name);
}

std::string verdict_of(const Accuracy& accuracy) {
  Standing standing;
  for (const LayerAccuracy& layer : accuracy.layers) {
    for (const Series& series : layer.series) standing.add(series, layer.context);
  }
  const Index safe = standing.all - standing.over - std::ssize(standing.unfinished);
  const char* noun = standing.is_measured ? "sweep" : "derived bound";
  std::string text;
  if (!standing.broken.empty())
    text = fmt::format("The declared precision is broken by {}. ", listed(standing.broken));
  text +=
      fmt::format("{} of {} {} within the budget of {:g} over the whole context{}", safe,
                  counted(standing.all, noun), safe == 1 || standing.all == 1 ? "stays" : "stay",
                  accuracy.budget, standing.is_sampled ? ", which is sampled beyond 2^24" : "");
  if (standing.first_over != nullptr) {
    text +=
        fmt::format("; the first to leave it is {}, at position {}", label_of(*standing.first_over),
                    grouped(standing.first_over->safe_context()));
  }
  if (!standing.unfinished.empty())
    text += fmt::format("; not measured to the end: {}", listed(standing.unfinished));
  return text + ".";
}

std::string describe(const LayerAccuracy& layer) {
  const Spec& spec = layer.layer.spec;
  return fmt::format("{}{} positions; {}; {}",
                     layer.layer.type == "default" ? "" : layer.layer.type + " layers: ",
                     grouped(layer.context), describe(spec), describe(spec.schedule));
}

Table summary_table(const LayerAccuracy& layer) {
  Table table{{"precision", "dtype", "derived bound", "guaranteed context"}};
  if (layer.series.front().measured) {
    table = {{"target", "dtype", "peak error", "safe context", "error/bound", "derived bound",
              "guaranteed context"}};
  }
  for (const Series& series : layer.series) {
    auto& row = table.emplace_back(std::vector{series.title(), std::string(name(series.dtype))});
    if (const auto& measured = series.measured) {
      const Errors all = measured->all();
      const bool sampled = measured->safe_context > kExhaustiveLength;
      row.push_back(all.positions == 0 ? "not measured" : small(all.peak));
      if (measured->sampled.peak > measured->exhaustive.peak) row.back() += " (sampled)";
      row.push_back(safe_text(measured->safe_context, measured->length, layer.context) +
                    (sampled ? " (sampled)" : ""));
      row.push_back(large(all.ratio) + (measured->finding ? " FAIL" : ""));
    }
    double bound = 0;
    for (const DerivedStretch& stretch : series.derived.stretches)
      bound = std::max(bound, stretch.sources.total());
    row.push_back(small(bound));
    row.push_back(safe_text(series.derived.safe_context, layer.context, layer.context));
  }
  return table;
}

std::string reading_guide(const Accuracy& accuracy) {
  std::string guaranteed =
      "The guaranteed context is how far any kernel of that precision stays within the budget, on "
      "any input, even if all its roundings go the worst way. Errors are relative to a plane's "
      "length.";
  if (!accuracy.layers.front().series.front().measured) return guaranteed;
  return "Quote the safe context: it is how far this kernel was measured to stay within the "
         "budget, "
         "at every position and plane on four probes, unless marked as sampled. " +
         guaranteed;
}

Table detail_table(const LayerAccuracy& layer) {
  Table table{{"target", "dtype", "positions", "peak", "at position", "plane", "RMS",
               "ULPs of norm", "own ULPs", "angle (rad)", "gain", "score", "drift", "precision"}};
  for (const Series& series : layer.series) {
    if (!series.measured) continue;
    for (const auto& [e, how] : {std::pair{series.measured->exhaustive, "exhaustive"},
                                 std::pair{series.measured->sampled, "sampled"}}) {
      if (e.positions == 0) continue;
      table.push_back({series.title(), std::string(name(series.dtype)),
                       fmt::format("{}, {}", grouped(e.positions), how), small(e.peak),
                       grouped(e.peak_position), std::to_string(e.peak_plane), small(e.rms),
                       large(e.ulps), large(e.own_ulps), small(e.angle), small(e.gain),
                       small(e.score), small(e.drift), to_string(series.precision)});
    }
  }
  return table;
}

Table peak_table(const ModelSpectrum& spectrum) {
  Table table{{"peak", "distance", "K", "nearer distance with the lowest K", "its K"}};
  for (const auto& [peaks, kind] : {std::pair{&spectrum.highest_peaks, "highest"},
                                    std::pair{&spectrum.aliases, "steepest rise"}}) {
    for (const KernelPeak& peak : *peaks) {
      table.push_back({kind, grouped(peak.distance), fmt::format("{:.3f}", peak.value),
                       grouped(peak.trough_distance), fmt::format("{:.3f}", peak.trough)});
    }
  }
  return table;
}

std::vector<std::string> spectrum_sentences(const LayerAccuracy& layer) {
  const ModelSpectrum& spectrum = layer.spectrum;
  std::vector<std::string> lines{
      fmt::format("Planes that complete no turn in the {} trained positions, unscaled: {}.",
                  grouped(spectrum.trained_context), ranges_text(spectrum.unfinished_when_trained)),
      fmt::format("Planes that complete no turn in all {} positions, as scaled: {}.",
                  grouped(layer.context), ranges_text(spectrum.unfinished)),
      fmt::format("Planes whose period the schedule changes: {}.", ranges_text(spectrum.scaled))};
  if (spectrum.gain != 1) lines.push_back(fmt::format("Its gain is {:.6g}.", spectrum.gain));
  return lines;
}

std::vector<std::vector<std::string>> findings_of(const LayerAccuracy& layer) {
  std::vector<std::vector<std::string>> all;
  for (const Series& series : layer.series) {
    if (!series.measured || !series.measured->finding) continue;
    const Finding& finding = *series.measured->finding;
    auto& lines = all.emplace_back(1, fmt::format("FAIL {}, first at position {}",
                                                  one_line(label_of(series)), finding.case_index));
    for (const std::string& line :
         describe(finding.reproducer, finding.file,
                  target_arguments(series.name, series.is_emulated), finding.diagnosis))
      lines.push_back("  " + line);
  }
  return all;
}

std::vector<std::string> worst_case_replays(const LayerAccuracy& layer) {
  std::vector<std::string> lines;
  for (const Series& series : layer.series) {
    if (!series.measured || series.measured->worst_case_file.empty()) continue;
    lines.push_back(
        fmt::format("ropecheck replay {} {}  # {}", shell_quoted(series.measured->worst_case_file),
                    target_arguments(series.name, series.is_emulated), name(series.dtype)));
  }
  return lines;
}

std::vector<std::string> remarks_of(const Accuracy& accuracy) {
  std::vector<std::string> lines;
  for (const std::string& problem : accuracy.problems) lines.push_back("problem: " + problem);
  for (const std::string& note : accuracy.notes) lines.push_back("note: " + note);
  return lines;
}

std::vector<std::string> provenance_of(const Accuracy& accuracy) {
  std::vector<std::string> words;
  std::ranges::transform(accuracy.command, std::back_inserter(words), shell_quoted);
  std::vector<std::string> lines{fmt::format("{}", fmt::join(words, " ")),
                                 fmt::format("# seed {}, {:.1f} s, on {}", accuracy.seed,
                                             accuracy.seconds, accuracy.hardware)};
  for (const std::string& version : accuracy.versions) lines.push_back("# " + version);
  return lines;
}

}  // namespace ropecheck
