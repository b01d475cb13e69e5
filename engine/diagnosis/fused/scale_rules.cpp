#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/fused/account.hpp"

namespace ropecheck {
namespace {

/// Takes the scale back from some channels, which the rotation mixes with no others.
class UnscaledChannels final : public Step {
 public:
  UnscaledChannels(Channels channels, double scale) : channels_(channels), scale_(scale) {}

  void change(Effect& effect) const override { effect.broken |= {Invariant::exact_input}; }

  void precede(BoundedValues& input, const WorkTypes& /*types*/) const override {
    for (Index i = 0; i < input.shape.elements(); ++i) {
      const Index channel = i % input.shape.channels;
      if (channel < channels_.begin || channel >= channels_.end) continue;
      input.exact[i] /= scale_;
      input.radius[i] /= scale_;
    }
  }

 private:
  Channels channels_;
  double scale_;
};

FusedRule without_a_scale_in(std::string_view part, Channels (Spec::*channels)() const) {
  return {fmt::format("the {} channels are not scaled", part), [=](Account& a) {
            a.deviation.steps = [=, &a](Steps& steps, Product product) {
              const double scale = effect_of(steps, a.spec, a.call.dtype).scale;
              if (is_rotated(a.declaration, product))
                steps.push_back(std::make_shared<UnscaledChannels>((a.spec.*channels)(), scale));
            };
          }};
}

void add_rules_of_static_scales(const Declaration& d, FusedRules& all) {
  const bool divides = d.scale_mode == ScaleMode::divide;
  all.push_back({divides ? "it multiplies by the scales, declared divide"
                         : "it divides by the scales, declared multiply",
                 [=](Account& a) {
                   a.declaration.scale_mode = divides ? ScaleMode::multiply : ScaleMode::divide;
                 }});
  all.push_back({"the scales are ignored", [](Account& a) { a.call.scales = {}; }});
  const std::array tensors{std::pair{"q", &Scales::q}, std::pair{"k", &Scales::k},
                           std::pair{"V", &Scales::v}};
  for (const auto& [tensor, own] : tensors) {
    const auto add = [&, own = own](std::string cause,
                                    const std::function<double(const Scales&)>& used) {
      all.push_back(
          {std::move(cause), [=](Account& a) { a.call.scales.*own = used(a.call.scales); }});
    };
    add(fmt::format("the scale of {} is ignored", tensor), [](const Scales&) { return 1.0; });
    add(fmt::format("{} is {} by its scale, declared {}", tensor,
                    divides ? "multiplied" : "divided", name(d.scale_mode)),
        [own = own](const Scales& scales) { return 1 / (scales.*own); });
    add(fmt::format("the scale of {} is applied twice", tensor),
        [own = own](const Scales& scales) { return scales.*own * (scales.*own); });
    for (const auto& [other, theirs] : tensors) {
      if (theirs != own)
        add(fmt::format("{} is scaled with {}'s scale", tensor, other),
            [theirs = theirs](const Scales& scales) { return scales.*theirs; });
    }
  }
  all.push_back(without_a_scale_in("rotated", &Spec::rotated));
  all.push_back(without_a_scale_in("unrotated", &Spec::unrotated));
  all.push_back({"the scales of k and V are exchanged",
                 [](Account& a) { std::swap(a.call.scales.k, a.call.scales.v); }});
}

void add_rules_of_dynamic_scales(const Declaration& d, FusedRules& all) {
  all.push_back(
      {"a dynamic scale follows the largest value, not the largest magnitude", [](Account& a) {
         a.deviation.magnitude = [](double value, DType) { return std::max(value, 0.0); };
       }});
  for (const double limit : {224.0, 240.0}) {
    all.push_back({fmt::format("a dynamic scale takes e4m3 to end at {}, as on AMD's GPUs", limit),
                   [limit](Account& a) {
                     a.deviation.magnitude = [limit](double value, DType stored) {
                       return std::fabs(value) *
                              (stored == DType::e4m3 ? largest_finite(stored) / limit : 1);
                     };
                   }});
  }
  all.push_back({"the reciprocal of each dynamic scale is written", [](Account& a) {
                   for (auto& [product, scales] : a.output.scales) {
                     for (Index i = 0; i < scales.shape().elements() && !is_cached(product); ++i)
                       scales.set(0, i, 1 / scales.at(0, i));
                   }
                 }});
  all.push_back(
      {d.scale_power_of_two
           ? "a dynamic scale is not raised to a power of two"
           : "a dynamic scale is raised to a power of two; declare scale_power_of_two",
       [](Account& a) { a.declaration.scale_power_of_two = !a.declaration.scale_power_of_two; }});
  all.push_back({"the dynamic scale of a small group has a floor above scale_floor",
                 [](Account& a) { a.declaration.scale_floor = 1; }});
}

}  // namespace

void add_scale_rules(const Declaration& d, FusedRules& all) {
  for (const double limit : {240.0, 224.0, 127.0}) {
    all.push_back({fmt::format("8-bit results are clamped at {}", limit),
                   [limit](Account& a) { a.deviation.saturation = limit; }});
  }
  if (!d.scales.empty()) add_rules_of_static_scales(d, all);
  if (d.scale_mode == ScaleMode::dynamic) add_rules_of_dynamic_scales(d, all);
}

}  // namespace ropecheck
