// The configs in corpus/presets/, which the build embeds.
#pragma once

#include <span>
#include <string_view>

namespace ropecheck {

struct Preset {
  std::string_view name;
  std::string_view config_json;
};

/// In order of name.
std::span<const Preset> presets();

}  // namespace ropecheck
