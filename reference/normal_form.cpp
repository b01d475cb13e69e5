#include "reference/normal_form.hpp"

#include <map>

#include "reference/multiprecision.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kRememberedSpecs = 512;

Phase to_phase(const Big& radians) {
  static const Big turns_per_radian = 1 / boost::math::constants::two_pi<Big>();
  Big rest = radians * turns_per_radian;
  rest -= floor(rest);
  Phase phase = 0;
  for (int word = 0; word < 2; ++word) {
    rest = ldexp(rest, 64);
    const auto digits = rest.convert_to<std::uint64_t>();
    phase = phase << 64U | digits;
    rest -= digits;
  }
  return phase;
}

NormalForm lower_afresh(const Spec& spec) {
  NormalForm form{.spec = spec, .planes = {}};
  const bool half = spec.pairing == Pairing::half;
  int i = 0;
  for (const Big& frequency : exact_frequencies(spec)) {
    const auto rounded = frequency.convert_to<double>();
    form.planes.push_back({.first = half ? i : 2 * i,
                           .second = half ? i + spec.planes() : 2 * i + 1,
                           .frequency = rounded,
                           .frequency_low = Big(frequency - rounded).convert_to<double>(),
                           .phase_step = to_phase(frequency)});
    ++i;
  }
  return form;
}

}  // namespace

std::shared_ptr<const NormalForm> lower(const Spec& spec) {
  validate(spec);
  thread_local std::map<Spec, std::shared_ptr<const NormalForm>> remembered;
  if (remembered.size() >= kRememberedSpecs) remembered.clear();
  auto& form = remembered[spec];
  if (!form) form = std::make_shared<const NormalForm>(lower_afresh(spec));
  return form;
}

}  // namespace ropecheck
