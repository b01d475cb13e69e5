#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "report/wording.hpp"

namespace ropecheck {

std::string aligned(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto starts_a_character = [](unsigned char c) { return (c & 0xC0U) != 0x80; };
      widths[i] = std::max<std::size_t>(
          widths[i], std::ranges::count_if(one_line(row[i]), starts_a_character));
    }
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      text += fmt::format("{:<{}}  ", one_line(row[i]), widths[i]);
    text += one_line(row.back()) + "\n";
  }
  return text;
}

std::string markdown(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
    if (&row != &table.front()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) text += "|---";
    text += "|\n";
  }
  return text;
}

std::string markdown_text(std::string_view text) {
  std::string result;
  for (const char c : one_line(text)) {
    if (std::string_view("\\`*_[]<>|~&!$").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  // GitHub makes links of these whatever is escaped, unless something invisible comes between.
  for (const std::string start : {"#", "@", ":/", "www"})
    boost::replace_all(result, start, start + "&#8288;");
  return result;
}

std::string markdown_block(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "    " + one_line(line) + "\n";
  return text;
}

}  // namespace ropecheck
