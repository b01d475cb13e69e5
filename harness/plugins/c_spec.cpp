#include "harness/plugins/c_spec.hpp"

#include <algorithm>
#include <cstring>

#include "harness/cases/c_enums.hpp"

namespace ropecheck {
namespace {

/// Calls `visit(C field, our field)` for each parameter that both spell alike.
template <class C, class S, class Visitor>
void visit_shared(C& c, S& s, const Visitor& visit) {
#define VISIT(parameter) visit(c.parameter, s.parameter)
  ROPECHECK_EACH(VISIT, factor, original_max_position_embeddings, mixed_b, beta_fast, beta_slow,
                 attention_factor, attn_factor, mscale, mscale_all_dim, low_freq_factor,
                 high_freq_factor, short_factor, long_factor, short_mscale, long_mscale,
                 moving_planes, scale_base, center, frequencies);
#undef VISIT
}

ropecheck_spec at_current_size(const ropecheck_spec& given) {
  if (given.struct_size < offsetof(ropecheck_spec, window) || given.struct_size > sizeof given) {
    throw InputError(
        "the spec's struct_size must be sizeof(ropecheck_spec), of this release or an earlier one");
  }
  ropecheck_spec current{};
  std::memcpy(&current, &given, given.struct_size);
  return current;
}

}  // namespace

CSpec::CSpec(Spec spec)
    : spec_(std::move(spec)),
      family_(name(spec_.schedule.family())),
      variant_(name(spec_.schedule.kind)
                   .substr(std::min(family_.size() + 1, name(spec_.schedule.kind).size()))),
      view_{.struct_size = sizeof view_,
            .head_dim = spec_.head_dim,
            .rotary_dim = spec_.rotary_dim,
            .pairing = bit_of(spec_.pairing),
            .base = spec_.base,
            .window = bit_of(spec_.window),
            .sign = bit_of(spec_.sign),
            .axes = bit_of(spec_.axes),
            .axis_count = spec_.axis_count(),
            .max_position_embeddings = spec_.max_position_embeddings,
            .schedule = family_.c_str(),
            .variant = variant_.c_str(),
            .untruncated = spec_.schedule.truncate ? 0 : 1} {
  std::ranges::copy(spec_.sections, view_.sections);
  std::ranges::copy(spec_.widths, view_.widths);
  if (!spec_.axis_of.empty()) view_.axis_of = spec_.axis_of.data();
  visit_shared(view_, spec_.schedule, []<class Field>(Field& field, const auto& value) {
    if constexpr (std::is_pointer_v<Field>) {
      field = value.empty() ? nullptr : value.data();
    } else {
      field = value;
    }
  });
}

Spec spec_of(const ropecheck_spec& given) {
  const ropecheck_spec c = at_current_size(given);
  Spec spec{c.head_dim, c.rotary_dim, c.base,
            sole_member<Pairing>(c.pairing, "the spec's pairing")};
  validate(Spec{c.head_dim, c.rotary_dim});  // Before its lists are read.
  if (c.window != 0) spec.window = sole_member<Window>(c.window, "the spec's window");
  if (c.sign != 0) spec.sign = sole_member<Sign>(c.sign, "the spec's sign");
  if (c.axes != 0) spec.axes = sole_member<Axes>(c.axes, "the spec's axes");
  const int axis_count = std::clamp(c.axis_count, 0, kAxisLimit);
  if (rule_of(spec.axes).has_sections()) spec.sections.assign(c.sections, c.sections + axis_count);
  if (c.widths[0] != 0) spec.widths.assign(c.widths, c.widths + axis_count);
  if (c.axis_of != nullptr) spec.axis_of.assign(c.axis_of, c.axis_of + spec.planes());
  spec.max_position_embeddings = c.max_position_embeddings;

  std::string schedule = c.schedule != nullptr ? c.schedule : "default";
  if (c.variant != nullptr && *c.variant != '\0') schedule.append(":").append(c.variant);
  spec.schedule = {.kind = parse_name<ScheduleKind>(schedule, "schedule"),
                   .truncate = c.untruncated == 0};
  visit_shared(c, spec.schedule, [&]<class Field>(const Field& field, auto& value) {
    if (field == Field{}) return;
    if constexpr (std::is_pointer_v<Field>) {
      value.assign(field, field + spec.planes());
    } else {
      value = field;
    }
  });
  return spec;
}

}  // namespace ropecheck
