// Which axis each plane follows, and how an image model lays out its tokens.
#include <fmt/format.h>

#include <numeric>

#include "reference/config/conventions.hpp"
#include "reference/config/spec_parts.hpp"

namespace ropecheck::config {
namespace {

constexpr std::string_view kSections = "mrope_section";

std::string listed(const std::vector<int>& values) {
  return excerpt(fmt::format("{}", fmt::join(values, ", ")));
}

void refuse_odd_axes(const LayerConfig& source) {
  const auto refuse = [](std::string_view what) {
    throw InputError(fmt::format(
        "a spec cannot express {}; --axes single checks text, where all axes agree", what));
  };
  if (const auto how = source.layer.defaults.text("odd_axes")) {
    refuse(fmt::format("the axes of {}: {}", source.type.name, *how));
  }
  for (const char* key : {"rope_type", "type", "xdrope_section"}) {
    const Section block = source.block_with(key);
    const bool is_odd = block.has_list(key) || block.text(key) == "xdrope";
    if (is_odd) refuse("the axes of " + block.quote(key));
  }
}

Axes read_kind_of_axes(LayerConfig& source) {
  const Axes usual = convention(source, "axes", Axes::single);
  std::optional<bool> interleaved;
  for (const char* key : {"interleaved", "mrope_interleaved"}) {
    if (const auto flag = source.block_with(key).flag(key)) interleaved = flag;
  }
  if (source.overrides.axes) return *source.overrides.axes;
  if (!source.overrides.widths.empty() || source.block_with("widths").has("widths"))
    return Axes::split;
  if (!source.overrides.axis_of.empty() || source.block_with("axis_of").has("axis_of"))
    return Axes::mapped;
  refuse_odd_axes(source);
  const auto names_it = [&](std::string_view schedule) {
    return source.block_with("type").text("type") == schedule ||
           source.block_with("rope_type").text("rope_type") == schedule;
  };
  if (names_it("axial") && !rule_of(usual).has_equal_blocks)
    return assume(source, "axes", Axes::axial);
  if (usual == Axes::mapped) return assume(source, "axes", usual);
  const bool has_sections = rule_of(usual).has_sections() || names_it("mrope") ||
                            source.block_with(kSections).has(kSections) ||
                            !source.overrides.sections.empty();
  if (!has_sections || (!interleaved && usual != Axes::single)) {
    return assume_if_unusual(source, "axes", usual);
  }
  const Axes axes = interleaved.value_or(false) ? Axes::interleaved : Axes::chunked;
  if (!interleaved) source.remarks.assume("axes", name(axes), "mrope_interleaved is absent");
  if (source.type.in_transformers() && axes != usual) {
    source.remarks.note("the file's axes are {}; transformers has them {} for {}", name(axes),
                        name(usual), source.type.name);
  }
  return axes;
}

std::vector<int> read_sections(LayerConfig& source, const Spec& spec) {
  const Section block = source.block_with(kSections);
  const Section& holder = block.has(kSections) ? block : source.layer.defaults;
  if (!holder.has(kSections))
    throw InputError(fmt::format("{} axes need {}, or --sections", name(spec.axes), kSections));
  std::vector<int> sections = holder.integers(kSections, kHeadDimLimit);
  const auto sum = std::accumulate(sections.begin(), sections.end(), std::int64_t{0});
  if (sum != spec.planes()) {
    throw InputError(
        fmt::format("{} = [{}] adds up to {}, and there are {} planes",
                    block.has(kSections) ? block.path_of(kSections) : "the default mrope_section",
                    listed(sections), sum, spec.planes()));
  }
  if (!block.has(kSections))
    source.remarks.assume(kSections, listed(sections), source.default_origin());
  return sections;
}

std::vector<int> read_widths(LayerConfig& source, const Spec& spec) {
  const Section& defaults = source.layer.defaults;
  const Section block = source.block_with("widths");
  if (block.has("widths")) return block.integers("widths", kHeadDimLimit);
  const auto key = defaults.text("widths_key");
  if (key && source.config.has(*key)) {
    std::vector<int> stated = source.config.integers(*key, kHeadDimLimit);
    if (std::erase(stated, 0) > 0)
      source.remarks.note("an axis of no channels is left out of {}", source.config.quote(*key));
    return stated;
  }
  std::vector<int> widths = defaults.integers("widths", kHeadDimLimit);
  if (const auto share = defaults.integers("spatial_share", kHeadDimLimit); !share.empty()) {
    const int side = spec.planes() * share.front() / share.back() * 2;
    widths = {spec.rotary_dim - 2 * side, side, side};
  }
  require(!widths.empty(), "split axes need --widths");
  source.remarks.assume("widths", listed(widths), source.default_origin());
  return widths;
}

/// In ERNIE-VL, the sections are of height, width and time. The first two take turns.
std::vector<int> read_axis_map(LayerConfig& source, const Spec& spec) {
  const Section block = source.block_with("axis_of");
  if (block.has("axis_of")) return block.integers("axis_of", kAxisLimit - 1);
  require(source.layer.defaults.has(kSections) && convention(source, "axes", Axes{}) == spec.axes,
          "mapped axes need --axis-of");
  const std::vector<int> sections = read_sections(source, spec);
  require(sections.size() == 3 && sections[0] == sections[1],
          "mrope_section must have three entries, of which the first two are equal");
  std::vector<int> axes(spec.planes());
  for (int plane = 0; plane < 2 * sections[0]; ++plane) axes[plane] = 1 + plane % 2;
  return axes;
}

}  // namespace

void read_axes(LayerConfig& source, Spec& spec) {
  const Overrides& given = source.overrides;
  spec.axes = read_kind_of_axes(source);
  spec.sections = given.sections;
  spec.widths = given.widths;
  spec.axis_of = given.axis_of;
  if (rule_of(spec.axes).has_sections() && spec.sections.empty())
    spec.sections = read_sections(source, spec);
  if (spec.axes == Axes::split && spec.widths.empty()) spec.widths = read_widths(source, spec);
  if (spec.axes == Axes::mapped && spec.axis_of.empty()) spec.axis_of = read_axis_map(source, spec);
  for (const char* key : {"mrope_section", "widths", "axis_of"}) source.block_with(key).skip(key);
  if (!given.names_axes()) return;
  for (const char* key : {"axes_dims_rope", "axes_dim_rope", "rope_axes_dim"})
    source.config.skip(key);
}

GridConvention read_grid(LayerConfig& source, const Spec& spec) {
  const Section& defaults = source.layer.defaults;
  if (spec.axes == Axes::single) return {};
  GridConvention grid{.grid_coordinates = convention(source, "grid_coordinates", GridCoordinates{}),
                      .grid_scale = defaults.number("grid_scale").value_or(1),
                      .grid_text = defaults.has("grid_text")};
  if (const auto key = defaults.text("index_grid_key"); key && source.config.has(*key))
    grid.grid_coordinates = GridCoordinates::index;
  // The class token comes before the registers.
  constexpr std::string_view kRegisters = "num_register_tokens";
  if (defaults.has(kRegisters)) {
    const Section& holder = source.config.has(kRegisters) ? source.config : defaults;
    grid.prefix_tokens = 1 + holder.integer(kRegisters, 0, kPositionLimit).value_or(0);
  }
  validate(grid);
  return grid;
}

}  // namespace ropecheck::config
