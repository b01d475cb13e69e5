// The page's text and tables are written here, so that they read without scripts. page.js draws the
// charts.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "report/accuracy.hpp"
#include "report/accuracy_wording.hpp"
#include "report/wording.hpp"

namespace ropecheck {

// Embedded by the build.
extern const std::string_view kChartLibrary, kPageNotice, kPageScript, kPageStyle;

namespace {

std::string escaped(std::string_view text) {
  std::string result = one_line(text);
  boost::replace_all(result, "&", "&amp;");
  boost::replace_all(result, "<", "&lt;");
  return result;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string preformatted(const std::vector<std::string>& lines) {
  std::string html;
  for (const std::string& line : lines) html += escaped(line) + "\n";
  return "<pre>" + html + "</pre>\n";
}

std::string html_table(const Table& table) {
  std::string html = R"(<div class="scrolls" tabindex="0"><table>)";
  for (const auto& row : table) {
    html += "<tr>";
    for (const std::string& cell : row) html += element(&row == &table.front() ? "th" : "td", cell);
  }
  return html + "</table></div>\n";
}

std::string charts(std::string_view heading, std::string_view kind, std::size_t layer,
                   std::string_view explanation) {
  return fmt::format(
      R"(<section>{}{}<div class="charts" data-kind="{}" data-layer="{}"></div></section>)",
      element("h2", heading), element("p", explanation), kind, layer);
}

std::string layer_html(const LayerAccuracy& layer, std::size_t index) {
  const bool measured = layer.series.front().measured.has_value();
  std::string html = charts(
      "Error against position", "curves", index,
      measured
          ? "Measured: the peak over each stretch of positions and all planes, in dots where it is "
            "sampled. Where targets err alike, their markers take turns along one line."
          : "Each line is a derived bound: no kernel that keeps that precision passes it.");
  if (measured) {
    html += charts("Each target against its bound", "allowed", index,
                   "The line is measured. The shaded area is not: it is all the error that the "
                   "target's declared precision allows.");
    html += charts("Error by position and plane", "heat", index,
                   "The measured peak in each cell. Plane 0 turns fastest.");
  }
  html += charts("The bound by source", "sources", index,
                 "Derived, for the plane with the largest bound. The sources add up to it.");
  if (measured) {
    html += element("h2", "All measurements") +
            element("p",
                    "Own ULPs divide by the element itself, which cancellation makes tiny, so no "
                    "kernel keeps them small. Score is the error of q·k over |q||k|, and drift "
                    "is how much it moves when both positions shift alike.") +
            html_table(detail_table(layer)) + element("p", "The worst case of each replays with:") +
            preformatted(worst_case_replays(layer));
  }
  html += charts("The model's spectrum", "spectrum", index,
                 fmt::format("{}", fmt::join(spectrum_sentences(layer), " ")));
  return html +
         element("p",
                 "K(Δ) is the mean of cos(Δ·ω) over the planes: the score of a vector against "
                 "itself at distance Δ. It decays on average, but where it rises again a far "
                 "token scores like a nearer one.") +
         html_table(peak_table(layer.spectrum));
}

}  // namespace

std::string accuracy_page(const Accuracy& accuracy) {
  std::string body = element("h1", title_of(accuracy)) +
                     fmt::format(R"(<p class="verdict {}">{}</p>)", name(accuracy.verdict),
                                 escaped(verdict_of(accuracy)));
  for (const LayerAccuracy& layer : accuracy.layers) {
    body += html_table(summary_table(layer)) + element("small", describe(layer));
    for (const auto& lines : findings_of(layer)) body += preformatted(lines);
  }
  body += element("p", reading_guide(accuracy));
  for (const std::string& line : remarks_of(accuracy)) body += element("small", line);
  for (std::size_t i = 0; i < accuracy.layers.size(); ++i) {
    if (accuracy.layers.size() > 1)
      body += element("h1", accuracy.layers[i].layer.type + " layers");
    body += layer_html(accuracy.layers[i], i);
  }
  body += element("h2", "To reproduce it") + preformatted(provenance_of(accuracy));
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
{}<style>{}</style>
<main>{}<details><summary>Third-party notices</summary><pre>{}</pre></details></main>
<script type="application/json" id="report">{}</script>
<script>{}</script>
<script>{}</script>
</html>
)",
                     element("title", title_of(accuracy)), kPageStyle, body, kPageNotice,
                     boost::replace_all_copy(chart_json(accuracy), "<", "\\u003c"), kChartLibrary,
                     kPageScript);
}

}  // namespace ropecheck
