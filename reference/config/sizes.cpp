#include "reference/config/sizes.hpp"

#include "reference/config/head_dim.hpp"

namespace ropecheck::config {
namespace {

constexpr std::string_view kFraction = "partial_rotary_factor";

/// Truncates as transformers does.
int share_of(int head_dim, double fraction) { return static_cast<int>(head_dim * fraction); }

/// The top-level key in which transformers looks for the fraction.
std::string fraction_key(const Reading& reading) {
  return reading.layer.defaults.text("fraction_key").value_or(std::string(kFraction));
}

std::optional<Given> given_fraction(Reading& reading) {
  std::vector<Place> places = reading.in_blocks(std::string(kFraction));
  const std::string own_key = fraction_key(reading);
  places.push_back({reading.config, own_key});
  for (const char* key :
       {"partial_rotary_factor", "rotary_pct", "rope_pct", "rotary_emb_fraction"}) {
    if (key != own_key) places.push_back({reading.config, key});
  }
  auto given = reading.first_given(places);
  if (given && (given->value <= 0 || given->value > 1) && !reading.overrides.rotary_dim) {
    throw InputError(given->quote() + "; it must be above 0 and at most 1");
  }
  return given;
}

double default_fraction(Reading& reading) {
  const double fraction = reading.default_of(kFraction).value_or(1);
  if (fraction != 1) reading.remarks.assume(kFraction, fraction, reading.default_origin());
  return fraction;
}

void read_latent_sizes(Reading& reading, Spec& spec) {
  const auto part = [&](const std::string& key) {
    if (reading.config.integer(key, 0, kHeadDimLimit) == 0) return 0;
    return static_cast<int>(reading.size(key, kHeadDimLimit, {key}).value_or(0));
  };
  spec.rotary_dim = part("qk_rope_head_dim");
  spec.head_dim = part("qk_nope_head_dim") + spec.rotary_dim;
  if (spec.rotary_dim == 0) {
    throw InputError("the model has no RoPE: " + reading.config.quote("qk_rope_head_dim"));
  }
  // Files use head_dim, and the fraction, for the whole head or for just the rotated part.
  const auto head_dim = reading.config.integer("head_dim", 0, kHeadDimLimit);
  if (head_dim && head_dim != spec.head_dim && head_dim != spec.rotary_dim) {
    reading.remarks.note("{} is not used: a head is qk_nope_head_dim + qk_rope_head_dim",
                         reading.config.quote("head_dim"));
  }
  const auto fraction = given_fraction(reading);
  if (fraction && !reading.overrides.rotary_dim && fraction->value != 1 &&
      share_of(spec.head_dim, fraction->value) != spec.rotary_dim) {
    throw InputError(
        fmt::format("{} contradicts qk_rope_head_dim = {}", fraction->quote(), spec.rotary_dim));
  }
}

/// Says so if transformers, which reads just the type's own key, would rotate another width.
void compare_width(Reading& reading, const std::string& key, const std::string& quote, int head_dim,
                   int rotary_dim) {
  const Section& defaults = reading.layer.defaults;
  const bool reads_key = key == defaults.text("width_key") ||
                         (defaults.has(kFraction) && key == fraction_key(reading));
  const int usual = share_of(head_dim, reading.default_of(kFraction).value_or(1));
  if (!reading.type.in_transformers() || reads_key || usual == rotary_dim) return;
  reading.remarks.note("{} is followed; transformers ignores it and rotates {} channels", quote,
                       usual);
}

/// `stated` is the file's head_dim and `wanted` the spec's: they differ under --head-dim.
int read_rotary_dim(Reading& reading, int stated, int wanted) {
  const Section& config = reading.config;
  const Section& defaults = reading.layer.defaults;
  const auto fraction = given_fraction(reading);
  const std::string key = defaults.text("width_key").value_or("rotary_dim");
  auto width = config.integer(key, 1, kHeadDimLimit);
  if (reading.overrides.rotary_dim) return *reading.overrides.rotary_dim;
  if (width && fraction && share_of(stated, fraction->value) != *width) {
    throw InputError(fmt::format("{} contradicts {} of head_dim {}; choose with --rotary-dim",
                                 config.quote(key), fraction->quote(), stated));
  }
  if (fraction) {
    const bool in_block = fraction->place.section.path() != config.path();
    compare_width(reading, in_block ? fraction_key(reading) : fraction->place.key,
                  fraction->quote(), stated, share_of(stated, fraction->value));
  } else if (width) {
    compare_width(reading, key, config.quote(key), stated, static_cast<int>(*width));
  } else {
    width = reading.size("rotary_dim", kHeadDimLimit, {});
  }
  if (width) return *width == stated ? wanted : static_cast<int>(*width);
  // As with MLA, a kernel may be given just a rotated tail.
  const int whole = defaults.text("window") == name(Window::tail) ? stated : wanted;
  return share_of(whole, fraction ? fraction->value : default_fraction(reading));
}

}  // namespace

bool is_latent(const Reading& reading) {
  if (reading.type.known()) return reading.layer.defaults.has("qk_nope_head_dim");
  return reading.config.has("qk_nope_head_dim") && reading.config.has("qk_rope_head_dim") &&
         reading.config.flag("use_mla").value_or(true);
}

double read_fraction(Reading& reading) {
  const auto given = given_fraction(reading);
  return given ? given->value : default_fraction(reading);
}

void read_sizes(Reading& reading, bool proportional, Spec& spec) {
  const Overrides& overrides = reading.overrides;
  if (is_latent(reading)) {
    read_latent_sizes(reading, spec);
    spec.head_dim = overrides.head_dim.value_or(spec.head_dim);
    spec.rotary_dim = overrides.rotary_dim.value_or(spec.rotary_dim);
    return;
  }
  const std::size_t assumed_before = reading.remarks.assumed.size();
  const auto stated = stated_head_dim(reading);
  if (overrides.head_dim) {
    reading.remarks.assumed.resize(assumed_before);
  } else if (!stated) {
    throw InputError(
        fmt::format("{} is missing, and so is hidden_size or num_attention_heads; "
                    "give --head-dim",
                    reading.config.path_of("head_dim")));
  }
  spec.head_dim = overrides.head_dim.value_or(stated.value_or(0));
  spec.rotary_dim = proportional
                        ? overrides.rotary_dim.value_or(spec.head_dim)
                        : read_rotary_dim(reading, stated.value_or(spec.head_dim), spec.head_dim);
}

}  // namespace ropecheck::config
