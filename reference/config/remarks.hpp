// The lines that end up in Model::assumed, Model::notes and Model::guesses.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

namespace ropecheck::config {

struct Remarks {
  std::vector<std::string> assumed;
  std::vector<std::string> notes;
  std::vector<std::string> guesses;

  template <class Value>
  void assume(std::string_view what, const Value& value, std::string_view origin) {
    assumed.push_back(fmt::format("{} {}: {}", what, value, origin));
  }
  /// `flag` is the one that says it instead.
  template <class Value>
  void guess(std::string_view flag, const Value& value, std::string_view reason) {
    assume(flag, value, fmt::format("a guess, because {}; --{} changes it", reason, flag));
    guesses.push_back(fmt::format("a guessed {} {}", flag, value));
  }
  template <class... Values>
  void note(fmt::format_string<Values...> format, Values&&... values) {
    notes.push_back(fmt::format(format, std::forward<Values>(values)...));
  }
};

}  // namespace ropecheck::config
