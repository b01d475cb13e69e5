#include "impl/plain/schedules.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace ropecheck::plain {
namespace {

template <class Real>
class Scaler {
 public:
  Scaler(const ropecheck_spec& spec, std::int64_t length)
      : spec_(spec),
        length_(length),
        planes_(spec.rotary_dim / 2),
        factor_(static_cast<Real>(spec.factor)),
        original_(static_cast<Real>(spec.original_max_position_embeddings)) {}

  Scaling run(const Ladder& ladder) const {
    Scaling scaling{{}, gain()};
    const Real grown = base();
    for (int i = 0; i < planes_; ++i)
      scaling.frequencies.push_back(scaled(static_cast<Real>(ladder(grown, rung(i), rungs(i))), i));
    return scaling;
  }

 private:
  static constexpr Real kFullTurn = 2 * std::numbers::pi_v<Real>;

  static Real real(auto value) { return static_cast<Real>(value); }
  bool family(std::string_view name) const { return is(spec_.schedule, name); }
  bool variant(std::string_view name) const { return is(spec_.variant, name); }

  int rungs(int plane) const {
    return spec_.axes == ROPECHECK_AXES_SPLIT ? spec_.widths[axis_of(spec_, plane)] / 2 : planes_;
  }

  int rung(int plane) const {
    if (spec_.axes == ROPECHECK_AXES_SPLIT) {
      for (int axis = axis_of(spec_, plane); axis > 0; --axis) plane -= spec_.widths[axis - 1] / 2;
      return plane;
    }
    const int even = plane % std::max(planes_ / 2, 1) * 2;
    if (spec_.axes == ROPECHECK_AXES_AXIAL) return even;
    return spec_.axes == ROPECHECK_AXES_AXIAL_ALTERNATING ? even + axis_of(spec_, plane) : plane;
  }

  Real base() const {
    Real growth = factor_;
    if (family("dynamic")) {
      const Real trained = real(spec_.max_position_embeddings);
      const Real length = variant("vllm") ? factor_ * trained : std::max(real(length_), trained);
      growth = factor_ * length / trained - (factor_ - 1);
    } else if (family("stepped_ntk")) {
      growth = 1;
      for (auto room = spec_.original_max_position_embeddings; room < length_; room *= 2)
        growth = 2 * growth + 1;
    } else if (!family("ntk") || !variant("")) {
      return real(spec_.base);
    }
    return real(spec_.base) * std::pow(growth, real(planes_) / real(planes_ - 1));
  }

  Real scaled(Real frequency, int plane) const {
    if (family("linear")) {
      const bool stretched =
          variant("te") &&
          static_cast<double>(length_) >
              spec_.factor * static_cast<double>(spec_.original_max_position_embeddings);
      return frequency * (stretched ? original_ / real(length_) : 1 / factor_);
    }
    if (family("ntk") && !variant("")) {
      const Real share = real(plane + 1) / real(planes_);
      return frequency *
             std::pow(factor_, -(variant("mixed") ? std::pow(share, real(spec_.mixed_b)) : share));
    }
    if (family("yarn")) return blend(frequency, yarn_ramp(plane));
    if (family("llama3")) return blend(frequency, llama3_ramp(frequency));
    if (family("longrope"))
      return frequency / real((is_long() ? spec_.long_factor : spec_.short_factor)[plane]);
    if (family("proportional"))
      return plane >= spec_.moving_planes ? 0 : frequency / (variant("vllm") ? 1 : factor_);
    return family("explicit") ? real(spec_.frequencies[plane]) : frequency;
  }

  Real blend(Real frequency, Real share_divided) const {
    return frequency * (1 - share_divided) + frequency / factor_ * share_divided;
  }

  Real yarn_ramp(int plane) const {
    const auto end = [&](double turns) {
      return real(planes_) * std::log(original_ / (real(turns) * kFullTurn)) /
             std::log(real(spec_.base));
    };
    const bool rounds = spec_.untruncated == 0 || variant("ggml");
    const Real low =
        std::max<Real>(rounds ? std::floor(end(spec_.beta_fast)) : end(spec_.beta_fast), 0);
    const Real high = std::min(rounds ? std::ceil(end(spec_.beta_slow)) : end(spec_.beta_slow),
                               real(spec_.rotary_dim - 1));
    const bool collapsed = variant("ggml") ? high <= low : high == low;
    return std::clamp<Real>((real(plane) - low) / (collapsed ? real(0.001) : high - low), 0, 1);
  }

  Real llama3_ramp(Real frequency) const {
    const Real turns = frequency * original_ / kFullTurn;
    const Real low = real(spec_.low_freq_factor);
    const Real high = real(spec_.high_freq_factor);
    if (turns <= low || turns >= high) return turns <= low ? 1 : 0;
    return 1 - (turns - low) / (high - low);
  }

  bool is_long() const {
    return (variant("vllm") ? spec_.max_position_embeddings : length_) >
           spec_.original_max_position_embeddings;
  }

  Real yarn_gain() const {
    const auto for_mscale = [&](double mscale) {
      return 1 + real(0.1) * real(mscale) * std::log(std::max<Real>(factor_, 1));
    };
    Real gain = for_mscale(1);
    if (spec_.mscale != 0 && (spec_.mscale_all_dim != 0 || variant("deepseek")))
      gain = for_mscale(spec_.mscale);
    if (spec_.mscale != 0 || variant("deepseek")) gain /= for_mscale(spec_.mscale_all_dim);
    return gain * real(spec_.attn_factor);
  }

  Real gain() const {
    const double for_the_list = is_long() ? spec_.long_mscale : spec_.short_mscale;
    if (for_the_list != 0) return real(for_the_list);
    if (spec_.attention_factor != 0) return real(spec_.attention_factor);
    if (family("yarn")) return yarn_gain();
    if (family("longrope") && factor_ > 1)
      return std::sqrt(1 + std::log(factor_) / std::log(original_));
    return 1;
  }

  const ropecheck_spec& spec_;
  std::int64_t length_;
  int planes_;
  Real factor_;
  Real original_;
};

template <class Real>
Real xpos_gain_in(const ropecheck_spec& spec, int plane, std::int64_t steps) {
  const auto width = static_cast<Real>(spec.rotary_dim);
  const Real ratio = (static_cast<Real>(2 * plane) + Real(0.4) * width) / (Real(1.4) * width);
  return std::pow(ratio, static_cast<Real>(steps) / static_cast<Real>(spec.scale_base));
}

}  // namespace

const char* const kAllSchedules =
    "default,linear,linear:te,ntk,ntk:vllm,ntk:mixed,dynamic,dynamic:ratchet,dynamic:vllm,"
    "yarn,yarn:ggml,yarn:vllm,yarn:deepseek,llama3,longrope,longrope:mscale,longrope:vllm,"
    "proportional,proportional:vllm,xpos,xpos:torchscale,xpos:lucidrains,xpos:flash,explicit,"
    "stepped_ntk";

Scaling scaling_of(const ropecheck_spec& spec, std::int64_t length, Type type,
                   const Ladder& ladder) {
  return type == ROPECHECK_F64 ? Scaler<double>(spec, length).run(ladder)
                               : Scaler<float>(spec, length).run(ladder);
}

double xpos_gain(const ropecheck_spec& spec, std::int64_t length, Type type, int plane,
                 std::int64_t position) {
  std::int64_t center = spec.center;
  if (!is(spec.variant, "")) center = (length + (is(spec.variant, "torchscale") ? 1 : 0)) / 2;
  return type == ROPECHECK_F64 ? xpos_gain_in<double>(spec, plane, position - center)
                               : xpos_gain_in<float>(spec, plane, position - center);
}

int axis_of(const ropecheck_spec& spec, int plane) {
  switch (spec.axes) {
    case ROPECHECK_AXES_SINGLE:
      return 0;
    case ROPECHECK_AXES_CHUNKED: {
      int axis = 0;
      for (int end = spec.sections[0]; axis + 1 < spec.axis_count && plane >= end;)
        end += spec.sections[++axis];
      return axis;
    }
    case ROPECHECK_AXES_INTERLEAVED:
      return plane / 3 < spec.sections[plane % 3] ? plane % 3 : 0;
    case ROPECHECK_AXES_AXIAL:
    case ROPECHECK_AXES_AXIAL_ALTERNATING:
      return 4 * plane < spec.rotary_dim ? 0 : 1;
    case ROPECHECK_AXES_SPLIT: {
      int axis = 0;
      for (int end = spec.widths[0]; axis + 1 < spec.axis_count && 2 * plane >= end;)
        end += spec.widths[++axis];
      return axis;
    }
    case ROPECHECK_AXES_MAPPED:
      return spec.axis_of[plane];
    default:
      throw std::invalid_argument("the plain kernel does not know these axes");
  }
}

}  // namespace ropecheck::plain
