// A record of numbers as a line of hexadecimal words, without names. It is for a worker that is
// this same program, for which JSON would take longer than most calls.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <string>

#include "reference/io/json.hpp"

namespace ropecheck {

template <class T>
void append_words(const T& value, std::string& line) {
  if constexpr (std::is_same_v<T, double>) {
    append_words(std::bit_cast<std::uint64_t>(value), line);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    std::array<char, 17> word{' '};
    line.append(word.data(),
                std::to_chars(&word[1], word.end(), static_cast<std::uint64_t>(value), 16).ptr);
  } else if constexpr (Record<T>) {
    std::apply([&](const auto&... field) { (append_words(value.*field.member, line), ...); },
               fields(&value));
  } else if constexpr (requires { value.first; }) {
    append_words(value.first, line);
    append_words(value.second, line);
  } else {
    append_words(value.size(), line);
    for (const auto& item : value) append_words(item, line);
  }
}

/// Takes its words off the front of the line.
template <class T>
T take_words(std::string_view& line) {
  T value{};
  if constexpr (std::is_same_v<T, double>) {
    value = std::bit_cast<double>(take_words<std::uint64_t>(line));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    std::uint64_t word = 0;
    line = line.substr(1);
    line.remove_prefix(std::from_chars(line.begin(), line.end(), word, 16).ptr - line.begin());
    value = static_cast<T>(word);
  } else if constexpr (Record<T>) {
    const auto take = [&]<class Member>(Member& member) { member = take_words<Member>(line); };
    std::apply([&](const auto&... field) { (take(value.*field.member), ...); }, fields(&value));
  } else if constexpr (KeyedByName<T>) {
    for (auto count = take_words<std::size_t>(line); count > 0; --count) {
      const auto key = take_words<typename T::key_type>(line);
      value.emplace_hint(value.end(), key, take_words<typename T::mapped_type>(line));
    }
  } else {
    [[maybe_unused]] const auto count = take_words<std::size_t>(line);
    if constexpr (requires { value.resize(0); }) value.resize(count);
    for (auto& item : value) item = take_words<typename T::value_type>(line);
  }
  return value;
}

}  // namespace ropecheck
