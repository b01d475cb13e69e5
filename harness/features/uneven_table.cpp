// The table differs from head to head, or between the two channels of a plane.
#include "reference/steps/uneven_table.hpp"

#include <fmt/format.h>

#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostShift = 1 << 16;

/// Small shifts show in the fast planes, and large ones in the slow planes too.
TableShift drawn_shift(const Declaration& d, std::uint64_t bits) {
  const auto shift = [](std::uint64_t own) {
    return 1 + static_cast<Index>(own / 2 % (own % 2 == 0 ? 7 : 5000));
  };
  return {d.table_heads ? shift(bits) : 0,
          d.table_layout == TableLayout::full ? shift(bits >> 32U) : 0};
}

class UnevenTableFeature final : public Feature {
 public:
  UnevenTableFeature()
      : Feature({.name = "uneven tables",
                 .noun = "a table that differs by head or by half",
                 .refusal = "neither table_heads nor table_layout full is declared",
                 .part = FeaturePart::contents,
                 .breaks = UnevenTableStep::kBreaks,
                 .is_specialised = true,
                 .needs_every_token = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.table_heads = plugin.table_heads != 0;
  }

  void validate(const Declaration& d) const override {
    require(!d.table_heads || (d.angles == AngleForm::cos_sin && !d.shared_key &&
                               d.table_layout != TableLayout::concat),
            "table_heads needs a cos and a sin for each token, and as many heads in k as in q");
    require(d.table_layout != TableLayout::full ||
                (delivers_table(d.angles) && d.norm_order == NormOrder::before),
            "table_layout full needs a kernel that takes a table, and no norm after the rotation");
  }

  bool is_declared(const Declaration& d) const override {
    return d.table_heads || d.table_layout == TableLayout::full;
  }

  bool is_used(const Call& call) const override { return call.table_shift != TableShift{}; }
  void remove(Call& call) const override { call.table_shift = {}; }

  Objection malformation(const Call& call) const override {
    const auto [by_head, by_half] = call.table_shift;
    if (std::min(by_head, by_half) < 0 || std::max(by_head, by_half) > kMostShift)
      return "a table's shift must be from 0 to 2^16";
    // Such a matrix is no rotation, and kernels differ on what its inverse flag means.
    if (by_half != 0 && call.inverse) return "a table whose halves differ has no inverse";
    return std::nullopt;
  }

  Objection objection(const SentCall& sent) const override {
    const auto& [d, spec, call] = sent;
    if (is_used(call) && rule_of(spec.schedule.kind).decays)
      return "an uneven table needs a gain that does not depend on the position";
    if (d.table_heads && call.k_heads != 0 && call.k_heads != call.q_heads)
      return "a table by head needs as many heads in k as in q";
    const bool fits = (call.table_shift.by_head == 0 || d.table_heads) &&
                      (call.table_shift.by_half == 0 || d.table_layout == TableLayout::full);
    return fits ? Objection{} : Objection(info().refusal);
  }

  std::string describe(const Call& call) const override {
    const auto [by_head, by_half] = call.table_shift;
    const std::string heads = by_head == 0 ? "" : fmt::format(" + {} for each head", by_head);
    const std::string half = by_half == 0 ? "" : fmt::format(" + {} in second channels", by_half);
    return fmt::format("the table's entries are those of position{}{}", heads, half);
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const auto shifts = map(seeds(), std::bind_front(&drawn_shift, std::cref(drawn.declaration)));
    return with(drawn.call, &Call::table_shift,
                either(rule_of(drawn.spec.schedule.kind).decays ? 0 : 65, shifts, TableShift{}));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    for (const auto member : {&TableShift::by_head, &TableShift::by_half}) {
      for (const Index shift : toward(0, call.table_shift.*member))
        all.emplace_back([=](Call& simpler) { simpler.table_shift.*member = shift; });
    }
    return all;
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    call.table_shift = bits % 5 == 0 ? TableShift{} : drawn_shift(d, bits / 5);
  }

  std::shared_ptr<const Step> step(const Declaration& d, const Call& call,
                                   Product product) const override {
    if (!is_used(call) || !is_rotated(d, product)) return nullptr;
    return std::make_shared<UnevenTableStep>(call.table_shift);
  }
};

}  // namespace

const Feature& uneven_table_feature() {
  static const UnevenTableFeature feature;
  return feature;
}

}  // namespace ropecheck
