#include "fuzz/scope.hpp"

#include <algorithm>

#include "harness/cases/case_file.hpp"

namespace ropecheck::fuzz {

std::string text_of(const Input& input) {
  return format_case_file({.property = std::string(input.property->name), .failing = input.c}, -1);
}

const Declaration* Scope::admit(const Input& input) const {
  if (index_of(*input.property) == properties.size() || malformation(input.c)) return nullptr;
  const auto found = std::ranges::find_if(declarations, [&](const Declaration& declaration) {
    return !objection(declaration, input.c) && !input.property->why_not(declaration) &&
           !input.property->why_not(declaration, input.c);
  });
  return found == declarations.end() ? nullptr : &*found;
}

std::optional<Input> Scope::read(std::string_view text) const {
  if (text.size() > kLongestInput) return std::nullopt;
  try {
    const Reproducer saved = parse_case_file(text);
    const Input input{&find_property(saved.property),
                      regrouped_for(declarations.front(), saved.failing)};
    return admit(input) != nullptr ? std::optional(input) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::size_t Scope::index_of(const Property& property) const {
  return std::ranges::find(properties, property.name) - properties.begin();
}

}  // namespace ropecheck::fuzz
