// The header's constants as enums: a choice counts from 0, and a set has a bit for each.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <vector>

#include "reference/names.hpp"

namespace ropecheck {

template <Named Enum>
Enum choice(std::int32_t value, std::string_view field) {
  if (value < 0 || value >= std::ssize(names(Enum{}))) {
    throw InputError(fmt::format("{} is {}, which is not one of its constants", field, value));
  }
  return static_cast<Enum>(value);
}

template <Named Enum>
std::vector<Enum> members(std::uint32_t set, std::string_view field) {
  if (set >> names(Enum{}).size() != 0) {
    throw InputError(fmt::format("{} is {}, which is not a set of its constants", field, set));
  }
  std::vector<Enum> result;
  for (const Enum value : all_values<Enum>()) {
    if ((set >> static_cast<unsigned>(value) & 1U) != 0) result.push_back(value);
  }
  return result;
}

template <Named Enum>
Enum sole_member(std::uint32_t set, std::string_view field) {
  if (!std::has_single_bit(set)) throw InputError(fmt::format("{} must be one constant", field));
  return members<Enum>(set, field).front();
}

/// A list that ends with 0, or NULL.
inline std::vector<int> listed(const std::int32_t* values) {
  std::vector<int> result;
  for (; values != nullptr && *values != 0; ++values) result.push_back(*values);
  return result;
}

template <Named Enum>
std::uint32_t bit_of(Enum value) {
  return 1U << static_cast<unsigned>(value);
}

}  // namespace ropecheck
