#include "reference/config/arrangement.hpp"

#include <fmt/format.h>

#include <numeric>

#include "reference/config/sizes.hpp"

namespace ropecheck::config {
namespace {

template <Named Enum>
Enum convention(const Reading& reading, std::string_view key, Enum usual) {
  const auto text = reading.layer.defaults.text(key);
  return text ? parse_name<Enum>(*text, key) : usual;
}

template <Named Enum>
Enum assume(Reading& reading, std::string_view key, Enum value) {
  const ModelType& type = reading.type;
  std::string origin = "the convention of " + type.name;
  if (!type.known()) {
    origin = fmt::format("a guess, because model_type {} is unknown; --{} changes it",
                         type.name.empty() ? "(none)" : type.name, key);
  }
  reading.remarks.assume(key, name(value), origin);
  return value;
}

/// For a choice that few models make otherwise, so that only the exceptions are worth a line.
template <Named Enum>
Enum assume_if_unusual(Reading& reading, std::string_view key, Enum value) {
  return value == Enum{} ? value : assume(reading, key, value);
}

std::optional<Pairing> stated_pairing(Reading& reading, Pairing usual) {
  const Section& config = reading.config;
  const Section& defaults = reading.layer.defaults;
  if (defaults.has("original_rope") && config.flag("original_rope") == false) return Pairing::half;
  const bool latent = is_latent(reading);
  if (!latent && reading.type.known()) return std::nullopt;
  for (const char* key : {"rope_interleave", "rope_interleaved", "rotary_emb_interleaved"}) {
    const auto interleaved = config.flag(key);
    if (!interleaved) continue;
    if (*interleaved == (usual != Pairing::half)) return usual;
    if (reading.type.in_transformers() && !defaults.has(key) && !reading.overrides.pairing) {
      reading.remarks.note("{} is followed; transformers ignores it and uses pairing {}",
                           config.quote(key), name(usual));
    }
    if (!*interleaved) return Pairing::half;
    return latent ? Pairing::interleaved_to_half : Pairing::interleaved;
  }
  return std::nullopt;
}

Pairing read_pairing(Reading& reading) {
  const Pairing usual = convention(
      reading, "pairing", is_latent(reading) ? Pairing::interleaved_to_half : Pairing::half);
  const auto stated = stated_pairing(reading, usual);
  if (reading.overrides.pairing) return *reading.overrides.pairing;
  return stated ? *stated : assume(reading, "pairing", usual);
}

void refuse_odd_axes(const Reading& reading) {
  const auto refuse = [](std::string_view what) {
    throw InputError(fmt::format(
        "a spec cannot express {}; --axes single checks text, where all axes agree", what));
  };
  if (const auto how = reading.layer.defaults.text("odd_axes")) {
    refuse(fmt::format("the axes of {}: {}", reading.type.name, *how));
  }
  for (const char* key : {"rope_type", "type", "xdrope_section"}) {
    const Section block = reading.block_with(key);
    const bool is_odd = block.has_list(key) || block.text(key) == "xdrope";
    if (is_odd) refuse("the axes of " + block.quote(key));
  }
}

Axes read_axes(Reading& reading) {
  const Axes usual = convention(reading, "axes", Axes::single);
  std::optional<bool> interleaved;
  for (const char* key : {"interleaved", "mrope_interleaved"}) {
    if (const auto flag = reading.block_with(key).flag(key)) interleaved = flag;
  }
  if (reading.overrides.axes) return *reading.overrides.axes;
  refuse_odd_axes(reading);
  const auto names_it = [&](std::string_view schedule) {
    return reading.block_with("type").text("type") == schedule ||
           reading.block_with("rope_type").text("rope_type") == schedule;
  };
  if (names_it("axial") && usual < Axes::axial) return assume(reading, "axes", Axes::axial);
  const bool has_sections = usual == Axes::chunked || usual == Axes::interleaved ||
                            names_it("mrope") ||
                            reading.block_with("mrope_section").has("mrope_section");
  if (!has_sections || (!interleaved && usual != Axes::single)) {
    return assume_if_unusual(reading, "axes", usual);
  }
  const Axes axes = interleaved.value_or(false) ? Axes::interleaved : Axes::chunked;
  if (!interleaved) reading.remarks.assume("axes", name(axes), "mrope_interleaved is absent");
  if (reading.type.in_transformers() && axes != usual) {
    reading.remarks.note("the file's axes are {}; transformers has them {} for {}", name(axes),
                         name(usual), reading.type.name);
  }
  return axes;
}

std::vector<int> read_sections(Reading& reading, const Spec& spec) {
  constexpr std::string_view kKey = "mrope_section";
  const Section block = reading.block_with(kKey);
  if (spec.axes != Axes::chunked && spec.axes != Axes::interleaved) {
    block.skip(kKey);
    return {};
  }
  const Section& source = block.has(kKey) ? block : reading.layer.defaults;
  if (!source.has(kKey)) throw InputError(fmt::format("{} axes need {}", name(spec.axes), kKey));
  std::vector<int> sections = source.integers(kKey, kHeadDimLimit);
  const std::string listed = printable(fmt::format("{}", fmt::join(sections, ", ")));
  const auto sum = std::accumulate(sections.begin(), sections.end(), std::int64_t{0});
  if (sum != spec.planes()) {
    throw InputError(
        fmt::format("{} = [{}] adds up to {}, and there are {} planes",
                    block.has(kKey) ? block.path_of(kKey) : "the default mrope_section", listed,
                    sum, spec.planes()));
  }
  if (!block.has(kKey)) reading.remarks.assume(kKey, listed, reading.default_origin());
  return sections;
}

}  // namespace

void read_arrangement(Reading& reading, Spec& spec) {
  const Overrides& overrides = reading.overrides;
  const bool latent = is_latent(reading);
  spec.pairing = read_pairing(reading);
  const Window window = convention(reading, "window", latent ? Window::tail : Window::front);
  spec.window = overrides.window ? *overrides.window : assume_if_unusual(reading, "window", window);
  const Sign sign = convention(reading, "sign", Sign::forward);
  spec.sign = overrides.sign ? *overrides.sign : assume_if_unusual(reading, "sign", sign);
  spec.axes = read_axes(reading);
  spec.sections = read_sections(reading, spec);

  if (spec.pairing == Pairing::interleaved_to_half && !overrides.pairing) {
    reading.remarks.note(
        "transformers writes the rotated pairs as halves; DeepSeek's own code and vLLM keep them "
        "interleaved (--pairing interleaved)");
  }
  if (latent && spec.head_dim > spec.rotary_dim && !overrides.head_dim) {
    reading.remarks.note("a kernel often gets only the rotated slice of each head (--head-dim {})",
                         spec.rotary_dim);
  }
}

}  // namespace ropecheck::config
