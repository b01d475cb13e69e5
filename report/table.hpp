// A table of text, for a terminal or for Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ropecheck {

/// The first row is the head.
using Table = std::vector<std::vector<std::string>>;

std::string aligned(const Table& table);
std::string markdown(const Table& table);

/// Text that Markdown shows as it is, on one line: no markup, link or mention comes of it.
std::string markdown_text(std::string_view text);
std::string markdown_block(const std::vector<std::string>& lines);

}  // namespace ropecheck
