#include "reference/normal_form.hpp"

#include <map>

#include "reference/length.hpp"
#include "reference/multiprecision.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kRememberedPlanes = std::size_t{1} << 17U;
/// What an entry itself weighs.
constexpr std::size_t kPlanesPerEntry = 16;

Phase to_phase(const Big& radians) {
  static const Big phase_per_radian = ldexp(1 / boost::math::constants::two_pi<Big>(), 128);
  const auto units =
      Big(abs(radians) * phase_per_radian).convert_to<boost::multiprecision::uint256_t>();
  const Phase magnitude = Phase{static_cast<std::uint64_t>((units >> 64U) & ~std::uint64_t{0})}
                              << 64U |
                          static_cast<std::uint64_t>(units & ~std::uint64_t{0});
  return radians < 0 ? -magnitude : magnitude;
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
    const Big frequency =
        spec.sign == Sign::reversed ? -spectrum.frequencies[i] : spectrum.frequencies[i];
    const auto rounded = frequency.convert_to<double>();
    const Pair<int> input = channels_of(spec.pairing, spec.planes(), i);

    form.planes.push_back(
        {.first = begin + input.first,
         .second = begin + input.second,

         .axis = rule_of(spec.axes).axis_of(spec, i),
         .frequency = rounded,
         .frequency_low = Big(frequency - rounded).convert_to<double>(),
         .phase_step = to_phase(frequency),
         .decay = spectrum.decays.empty() ? 0 : spectrum.decays[i].convert_to<long double>()});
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
    const Big frequency =
        (Big(plane.frequency) + plane.frequency_low) * spacing.at(plane.axis).step;
    plane.frequency = frequency.convert_to<double>();
    plane.frequency_low = Big(frequency - plane.frequency).convert_to<double>();
    plane.phase_step = to_phase(frequency);
  }
  return form;
}

void set_frequency(Plane& plane, double frequency) {
  plane.frequency = frequency;
  plane.frequency_low = 0;
  plane.phase_step = to_phase(frequency);
}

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
