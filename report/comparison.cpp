#include "report/comparison.hpp"

#include <fmt/format.h>

#include "reference/io/json.hpp"
#include "report/wording.hpp"

namespace ropecheck {

std::string comparison_report_text(std::string_view first, std::string_view second,
                                   const Comparison& comparison) {
  std::string text = fmt::format("{} against {}\n", one_line(first), one_line(second));
  for (const std::string& line : comparison.differences)
    text += fmt::format("differs: {}\n", one_line(line));
  for (const std::string& line : comparison.notes)
    text += fmt::format("note: {}\n", one_line(line));
  text += comparison.differences.empty()
              ? fmt::format("SAME: one rotation over {} positions", comparison.positions)
              : "DIFFERENT: " + counted(std::ssize(comparison.differences), "difference");
  if (!comparison.guesses.empty())
    text += one_line(fmt::format("; rests on: {}", fmt::join(comparison.guesses, "; ")));
  return text + "\n";
}

std::string comparison_report(std::string_view first, std::string_view second,
                              const Comparison& comparison) {
  const Json json{{"format", "ropecheck-comparison"},
                  {"version", 1},
                  {"same", comparison.differences.empty()},
                  {"model", first},
                  {"against", second},
                  {"positions", comparison.positions},
                  {"differences", comparison.differences},
                  {"notes", comparison.notes},
                  {"rests_on", comparison.guesses}};
  return dump(json, 1) + "\n";
}

}  // namespace ropecheck
