#include "harness/cases/declaration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "harness/cases/limits.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

void validate_specs(const Declaration& d) {
  require(!d.pairings.empty(), "no pairing is declared; declare half, interleaved or both");
  require(!d.schedules.empty() && !d.windows.empty() && !d.signs.empty() && !d.axes.empty(),
          "schedules, window, sign and axes each need a value, or must be left out");
  require(d.partial || d.spec || std::ranges::count(d.windows, Window::tail) == 0,
          "a rotated tail needs partial rotation");
  const bool several_axes = d.spec ? d.spec->axis_count() > 1 : d.axes != Declaration{}.axes;
  require(!several_axes || has_position_ids(d) || d.has_grid(),
          "several axes need a grid or a position for each token, which offsets and a cache that "
          "counts lack");
  for (const int count : d.axis_counts) require_within("one of axis_counts", count, 2, kAxisLimit);
  for (const int head_dim : d.head_dims) {
    validate(Spec{.head_dim = head_dim, .rotary_dim = d.partial ? 2 : head_dim});
  }
  if (!d.rotary_dims.empty()) {
    require(d.partial && !d.head_dims.empty(), "rotary_dims needs partial and head_dims");
    for (const int rotary_dim : d.rotary_dims)
      validate(Spec{std::ranges::max(d.head_dims), rotary_dim});
    require(
        std::ranges::min(d.rotary_dims) + (d.nope.empty() ? 0 : 1) <= std::ranges::min(d.head_dims),
        "each of head_dims needs one of rotary_dims that fits into it");
  }
  if (d.spec) {
    validate(*d.spec);
    require(std::ranges::count(d.pairings, d.spec->pairing) > 0,
            "the fixed spec's pairing is not among the declared ones");
  }
}

void validate_positions(const Declaration& d) {
  require(d.index_bits == 32 || d.index_bits == 64, "index_bits must be 32 or 64");
  const Index highest = kPositionLimit - (d.index_bits == 32 ? 1 : 0);
  require(-kPositionLimit <= d.min_position && d.min_position < d.max_position &&
              d.max_position <= highest,
          fmt::format("positions are declared from {} to {}; they must rise, within {} to {}",
                      d.min_position, d.max_position, -kPositionLimit, highest));
  require(!indexes_by_position(d.angles) || d.min_position >= 0,
          "a table indexed by position has no negative rows; min_position must be at least 0");
}

void validate_buffers(const Declaration& d) {
  require(d.alignment <= 4096 && std::has_single_bit(static_cast<unsigned>(d.alignment)),
          "alignment must be a power of two, at most 4096");
  require(d.table_layout != TableLayout::concat || delivers_cos_sin(d.angles),
          "table_layout concat needs a kernel that takes cos and sin");
}

void validate_types(const Declaration& d) {
  require(!d.dtypes.empty(), "no dtype is declared");
  for (const auto* types : {&d.dtypes, &d.table_dtypes}) {
    for (const DType dtype : *types) {
      require(size_of(dtype) > 1,
              fmt::format("{} can be declared only in output_dtypes", name(dtype)));
      require(types == &d.dtypes || d.angles != AngleForm::angle_table || size_of(dtype) >= 4,
              "an angle table must be f32 or f64: 16 bits cannot hold an unreduced angle");
    }
  }
}

template <class Enum>
std::vector<Enum> every() {
  const auto values = all_values<Enum>();
  return {values.begin(), values.end()};
}

}  // namespace

Declaration recorded_declaration(const Precision& precision, GainPlace gain) {
  return {.pairings = every<Pairing>(),
          .dtypes = {kInputTypes.begin(), kInputTypes.end()},
          .precision = precision,
          .schedules = every<ScheduleKind>(),
          .windows = every<Window>(),
          .signs = every<Sign>(),
          .axes = every<Axes>(),
          .min_position = -kPositionLimit,
          .max_position = kPositionLimit,
          .partial = true,
          .gain = gain,

          .strides = Strides::dense,
          .is_recorded = true};
}

void share_planes_evenly(const Declaration& declaration, Spec& spec) {
  const std::vector<int>& counts = declaration.axis_counts;
  const int count = counts.empty() ? kUsualAxisCount : counts.front();
  std::vector<int> map(spec.planes());
  for (int i = 0; i < spec.planes() / count * count; ++i) map[i] = i % count;
  share_planes(spec, declaration.axes.front(), map, count);
}

void validate_features(const Declaration& d) {
  for (const Feature* feature : all_features()) {
    feature->validate(d);
    const bool fits_the_kind = offers(d, Ability::features) || d.is_recorded ||
                               (d.attends() && feature->info().goes_with_attention);
    require(!feature->is_declared(d) || fits_the_kind,
            fmt::format("{} has no {}", kind_of(d).noun(), feature->info().name));
  }
}

Delivery Declaration::delivery(DType data, std::optional<DType> table) const {
  const DType natural = angles == AngleForm::angle_table ? resolve(WorkType::wide, data) : data;
  return {angles, table.value_or(table_dtypes.empty() ? natural : table_dtypes.front())};
}

void validate(const Declaration& declaration) {
  validate_specs(declaration);
  validate_types(declaration);
  validate_positions(declaration);
  validate_buffers(declaration);
  validate_limits(declaration);
  validate_features(declaration);
  kind_of(declaration).validate(declaration);
}

}  // namespace ropecheck
