#include <fmt/format.h>

#include "report/accuracy.hpp"
#include "report/accuracy_wording.hpp"
#include "report/wording.hpp"

namespace ropecheck {

std::string accuracy_text(const Accuracy& accuracy) {
  std::string text;
  for (const LayerAccuracy& layer : accuracy.layers) {
    text += fmt::format("\n{}\n{}", one_line(describe(layer)), aligned(summary_table(layer)));
    for (const auto& lines : findings_of(layer))
      text += fmt::format("\n{}\n", fmt::join(lines, "\n"));
  }
  text += "\n" + reading_guide(accuracy) + "\n";
  for (const std::string& line : remarks_of(accuracy)) text += one_line(line) + "\n";
  return text + one_line(verdict_of(accuracy)) + "\n";
}

std::string accuracy_markdown(const Accuracy& accuracy) {
  std::string text = fmt::format("### {}\n\n**{}**\n", markdown_text(title_of(accuracy)),
                                 markdown_text(verdict_of(accuracy)));
  for (const LayerAccuracy& layer : accuracy.layers) {
    text += fmt::format("\nOver {}:\n\n{}", markdown_text(describe(layer)),
                        markdown(summary_table(layer)));
    for (const auto& lines : findings_of(layer)) text += "\n" + markdown_block(lines);
  }
  text += "\n" + reading_guide(accuracy) + "\n\n";
  for (const std::string& line : remarks_of(accuracy)) text += "- " + markdown_text(line) + "\n";
  return text + "\nTo reproduce it:\n\n" + markdown_block(provenance_of(accuracy));
}

}  // namespace ropecheck
