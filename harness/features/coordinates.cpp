// Positions are real numbers, and the kernel is handed them as floats.
#include "harness/features/coordinates.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

/// A fraction as in an interpolated grid, a power of two, or a number with all its digits.
double drawn_spacing(std::uint64_t bits) {
  const auto count = static_cast<double>(bits / 4 % 61 + 2);
  const std::array choices{1 / count, (count - 1) / count,
                           std::ldexp(1, -1 - static_cast<int>(bits / 4 % 12)),
                           std::exp2(-static_cast<double>(bits / 4 % 8000) / 1000)};
  return choices.at(bits % 4);
}

class CoordinatesFeature final : public Feature {
 public:
  CoordinatesFeature()
      : Feature({.name = "real coordinates",
                 .noun = "coordinates between whole positions",
                 .refusal = "real coordinates are not declared",
                 .part = FeaturePart::contents,
                 .breaks = {Invariant::whole_positions},
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.coordinates = choice<Coordinates>(plugin.coordinates, "coordinates");
  }

  void validate(const Declaration& d) const override {
    require(!is_declared(d) || (has_position_ids(d) && !indexes_by_position(d.angles)),
            "real coordinates need `positions`, and no table that is indexed by them");
  }

  bool is_declared(const Declaration& d) const override {
    return d.coordinates == Coordinates::real;
  }

  bool is_used(const Call& call) const override { return call.spacing != 1; }
  void remove(Call& call) const override { call.spacing = 1; }

  Objection malformation(const Call& call) const override {
    if (call.spacing * kSpacedPositionLimit >= 1 && call.spacing <= 1) return std::nullopt;
    return "spacing must be from 2^-52 to 1";
  }

  Objection objection(const SentCall& sent) const override {
    if (!is_used(sent.call) || turns_continuously(sent.spec)) return Feature::objection(sent);
    return fmt::format("schedule {} needs whole positions", name(sent.spec.schedule.kind));
  }

  std::string describe(const Call& call) const override {
    return fmt::format("each position times {}", call.spacing);
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    // A spacing brings coordinates nearer to 0, which must then be among them.
    const bool fits = turns_continuously(drawn.spec) && drawn.declaration.min_position <= 0 &&
                      drawn.declaration.max_position >= 0;
    return with(drawn.call, &Call::spacing, either(fits ? 65 : 0, map(seeds(), drawn_spacing), 1));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    if (call.spacing != 0.5) all.emplace_back([](Call& simpler) { simpler.spacing = 0.5; });
    return all;
  }

  void mutate(const Declaration&, std::uint64_t bits, Call& call) const override {
    call.spacing = bits % 4 == 0 ? 1 : drawn_spacing(bits / 4);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (!is_used(sent.call)) return;
    double& length = operands.scalars[Scalar::seq_len];
    length = std::floor(std::max(length - 1, 0.0) * sent.call.spacing) + 1;
  }
};

}  // namespace

const Feature& coordinates_feature() {
  static const CoordinatesFeature feature;
  return feature;
}

Spacing spacing_of(const Declaration& declaration, const Spec& spec, const Call& call) {
  if (call.grid) return grid_spacing(declaration, *call.grid);
  return Spacing(call.spacing == 1 ? 0 : spec.axis_count(), {call.spacing});
}

}  // namespace ropecheck
