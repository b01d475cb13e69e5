#include "reference/normal_form.hpp"

#include <map>

#include "reference/length.hpp"
#include "reference/multiprecision.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kRememberedPlanes = std::size_t{1} << 17U;
/// What an entry itself weighs.
constexpr std::size_t kPlanesPerEntry = 16;

/// |x| / 2^unit, rounded down, modulo 2^128.
Phase in_units(const Big& x, int unit) {
  if (x == 0) return 0;
  const int shift =
      unit + static_cast<int>(Big::backend_type::bit_count) - 1 - x.backend().exponent();
  if (shift >= static_cast<int>(Big::backend_type::bit_count)) return 0;
  const boost::multiprecision::number<Big::backend_type::rep_type> digits(x.backend().bits());
  const auto word = [&](int first) {
    return static_cast<std::uint64_t>((first >= 0 ? digits >> first : digits << -first) &
                                      ~std::uint64_t{0});
  };
  return Phase{word(shift + 64)} << 64U | word(shift);
}

/// As two doubles, and as a phase.
void set_exact_frequency(Plane& plane, const Big& radians) {
  static const Big turns_per_radian = 1 / boost::math::constants::two_pi<Big>();
  const bool is_negative = radians < 0;
  const Phase step = in_units(radians * turns_per_radian, -128);
  plane.phase_step = is_negative ? -step : step;
  const int unit = radians == 0 ? 0 : radians.backend().exponent() - 125;
  const auto digits = static_cast<__int128_t>(in_units(radians, unit)) * (is_negative ? -1 : 1);
  const auto rounded = static_cast<double>(digits);
  plane.frequency = std::ldexp(rounded, unit);
  plane.frequency_low =
      std::ldexp(static_cast<double>(digits - static_cast<__int128_t>(rounded)), unit);
}

NormalForm lower_afresh(const Spec& spec, Index length) {
  const Spectrum<BigNumbers> spectrum = exact_spectrum(spec, length);
  NormalForm form{.spec = spec,
                  .length = length,
                  .gain = spectrum.gain.convert_to<long double>(),
                  .center = spec.schedule.center + (spectrum.decays.empty() ? 0 : length / 2),
                  .has_adjacent_planes = rule_of(spec.pairing).channel_step == 1};
  const int begin = spec.rotated().begin;
  for (int i = 0; i < spec.planes(); ++i) {
    const Pair<int> input = channels_of(spec.pairing, spec.planes(), i);
    Plane& plane = form.planes.emplace_back(
        Plane{.first = begin + input.first,
              .second = begin + input.second,
              .axis = rule_of(spec.axes).axis_of(spec, i),
              .decay = spectrum.decays.empty() ? 0 : spectrum.decays[i].convert_to<long double>()});
    set_exact_frequency(
        plane, spec.sign == Sign::reversed ? -spectrum.frequencies[i] : spectrum.frequencies[i]);
  }
  return form;
}

/// For each channel under `of`, the channel that holds the same element under `under`.
std::vector<Index> counterparts(const Spec& spec, Pairing of, Pairing under) {
  std::vector<Index> channels = index_range(0, spec.head_dim);
  const int begin = spec.rotated().begin;
  for (int i = 0; i < spec.planes(); ++i) {
    const Pair<int> own = channels_of(of, spec.planes(), i);
    const Pair<int> other = channels_of(under, spec.planes(), i);
    channels[begin + own.first] = begin + other.first;
    channels[begin + own.second] = begin + other.second;
  }
  return channels;
}

}  // namespace

long double NormalForm::gain_at(int plane, Index position, Side side) const {
  const Index steps = steps_from_center(position, side);
  return steps == 0 ? gain : gain * std::exp(planes[plane].decay * steps);
}

std::shared_ptr<const NormalForm> lower(const Spec& spec, Index length) {
  thread_local std::map<std::pair<Spec, Index>, std::shared_ptr<const NormalForm>> remembered;
  validate(spec);
  length = settled_length(spec, length);
  thread_local std::size_t planes = 0;
  if (planes >= kRememberedPlanes) {
    remembered.clear();
    planes = 0;
  }
  auto& form = remembered[{spec, length}];
  if (!form) {
    form = std::make_shared<const NormalForm>(lower_afresh(spec, length));
    planes += form->planes.size() + kPlanesPerEntry;
  }
  return form;
}

NormalForm with_spacing(NormalForm form, const Spacing& spacing) {
  if (spacing.empty()) return form;
  form.spacing = spacing;
  for (Plane& plane : form.planes) {
    set_exact_frequency(plane,
                        (Big(plane.frequency) + plane.frequency_low) * spacing.at(plane.axis).step);
  }
  return form;
}

void set_frequency(Plane& plane, double frequency) { set_exact_frequency(plane, frequency); }

Pair<int> channels_of(Pairing pairing, int planes, int plane) {
  return rule_of(pairing).channels(planes, plane);
}

Pairing output_pairing(Pairing pairing) { return rule_of(pairing).written_as.value_or(pairing); }

Tensor with_pairing(const Spec& spec, Tensor tensor, Pairing from, Pairing to) {
  if (from == to || tensor.shape().elements() == 0) return tensor;
  return take(tensor, Dimension::channels, counterparts(spec, to, from));
}

Index channel_under(const Spec& spec, Index channel, Pairing pairing) {
  return counterparts(spec, spec.pairing, pairing)[channel];
}

}  // namespace ropecheck
