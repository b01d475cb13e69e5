#include "impl/builtins.hpp"

#include <algorithm>

namespace ropecheck {
namespace {

std::vector<Builtin>& registry() {
  static std::vector<Builtin> all;
  return all;
}

}  // namespace

const std::vector<Builtin>& builtins() { return registry(); }

const Builtin* find_builtin(const std::string& name) {
  const auto found = std::find_if(registry().begin(), registry().end(),
                                  [&](const Builtin& builtin) { return builtin.name == name; });
  return found == registry().end() ? nullptr : &*found;
}

bool add_builtin(Builtin builtin) {
  auto& all = registry();
  const auto place = std::find_if(all.begin(), all.end(),
                                  [&](const Builtin& other) { return other.name > builtin.name; });
  all.insert(place, std::move(builtin));
  return true;
}

}  // namespace ropecheck
