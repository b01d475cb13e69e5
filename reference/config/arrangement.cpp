#include <fmt/format.h>

#include "reference/config/conventions.hpp"
#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

std::optional<Pairing> stated_pairing(LayerConfig& source, Pairing usual) {
  const Section& config = source.config;
  const Section& defaults = source.layer.defaults;
  if (defaults.has("original_rope") && config.flag("original_rope") == false) return Pairing::half;
  const bool latent = is_latent(source);
  for (const char* key :
       {"rope_interleave", "rope_interleaved", "rotary_emb_interleaved", "rope_traditional"}) {
    const auto interleaved = config.flag(key);
    if (!interleaved) continue;
    if (*interleaved == (usual != Pairing::half)) return usual;
    if (!latent && source.type.known() && !source.overrides.pairing) {
      throw InputError(
          fmt::format("{} contradicts the pairing of {}, which is {}; choose with --pairing",
                      config.quote(key), source.type.name, name(usual)));
    }
    if (source.type.in_transformers() && !defaults.has(key) && !source.overrides.pairing) {
      source.remarks.note("{} is followed; transformers ignores it and uses pairing {}",
                          config.quote(key), name(usual));
    }
    if (!*interleaved) return Pairing::half;
    return latent ? Pairing::interleaved_to_half : Pairing::interleaved;
  }
  return std::nullopt;
}

Pairing read_pairing(LayerConfig& source) {
  const Pairing usual = convention(
      source, "pairing", is_latent(source) ? Pairing::interleaved_to_half : Pairing::half);
  const auto stated = stated_pairing(source, usual);
  if (source.overrides.pairing) return *source.overrides.pairing;
  return stated ? *stated : assume(source, "pairing", usual);
}

}  // namespace

void read_arrangement(LayerConfig& source, Spec& spec) {
  const Overrides& overrides = source.overrides;
  const bool latent = is_latent(source);
  spec.pairing = read_pairing(source);
  const Window window = convention(source, "window", latent ? Window::tail : Window::front);
  spec.window = overrides.window ? *overrides.window : assume_if_unusual(source, "window", window);
  const Sign sign = convention(source, "sign", Sign::forward);
  spec.sign = overrides.sign ? *overrides.sign : assume_if_unusual(source, "sign", sign);

  if (spec.pairing == Pairing::interleaved_to_half && !overrides.pairing) {
    source.remarks.note(
        "transformers writes the rotated pairs as halves; DeepSeek's own code and vLLM keep them "
        "interleaved (--pairing interleaved)");
  }
  if (latent && spec.head_dim > spec.rotary_dim && !overrides.head_dim) {
    source.remarks.note("a kernel often gets only the rotated slice of each head (--head-dim {})",
                        spec.rotary_dim);
  }
}

}  // namespace ropecheck::config
