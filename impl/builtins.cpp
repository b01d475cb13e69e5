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

bool add_builtin(Builtin builtin) {
  auto& all = registry();
  const auto place = std::find_if(all.begin(), all.end(),
                                  [&](const Builtin& other) { return other.name > builtin.name; });
  all.insert(place, std::move(builtin));
  return true;
}

}  // namespace ropecheck
