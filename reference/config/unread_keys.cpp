#include "reference/config/unread_keys.hpp"

#include <algorithm>

namespace ropecheck::config {
namespace {

/// Switches that ask for nothing while they are off.
constexpr auto kExtensions = name_list("rotary_value", "use_dynamic_ntk", "use_layer3d_rope",
                                       "use_mrope", "use_scaled_rope");

bool matters(const Section& section, const std::string& key) {
  if (std::ranges::count(kExtensions, key) > 0) return section.flag(key) == true;
  return concerns_rope(key);
}

}  // namespace

void note_outer_keys(const Section& outer, const Section& innermost, Remarks& remarks) {
  if (outer.path() == innermost.path()) return;
  for (const std::string& key : outer.unread_keys()) {
    if ((!matters(outer, key) && key != kOriginalLength) || outer.agrees_with(innermost, key))
      continue;
    remarks.note("{} is not used: the model is read from {}", outer.quote(key), innermost.path());
    outer.skip(key);
  }
}

void refuse_unread_keys(const Tower& tower, const Overrides& overrides, Remarks& remarks) {
  const Section& config = tower.config;
  const std::vector<std::string> elsewhere = tower.type.row.texts("outside_attention");
  for (const std::string& key : config.unread_keys()) {
    if (key == kOriginalLength) remarks.note("{} is not used", config.quote(key));
    if (!matters(config, key)) continue;
    if (std::ranges::count(elsewhere, key) > 0) {
      remarks.note("{} does not change attention's rotation", config.quote(key));
    } else if (std::ranges::count(overrides.ignore_key, key) > 0) {
      remarks.note("{} is ignored, as --ignore-key asks", config.quote(key));
      remarks.guesses.push_back(excerpt(key) + " being ignored");
    } else {
      throw InputError(
          fmt::format("cannot follow {}; if it leaves the rotation alone, or flags such as --base, "
                      "--rotary-dim, --schedule and --axes say what it does, give --ignore-key {}",
                      config.quote(key), excerpt(key)));
    }
  }
}

}  // namespace ropecheck::config
