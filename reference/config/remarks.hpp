// The lines that end up in Model::assumed and Model::notes.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

namespace ropecheck::config {

struct Remarks {
  std::vector<std::string> assumed;
  std::vector<std::string> notes;

  template <class Value>
  void assume(std::string_view what, const Value& value, std::string_view origin) {
    assumed.push_back(fmt::format("{} {}: {}", what, value, origin));
  }
  template <class... Values>
  void note(fmt::format_string<Values...> format, Values&&... values) {
    notes.push_back(fmt::format(format, std::forward<Values>(values)...));
  }
};

}  // namespace ropecheck::config
