#include "properties/sweep/probes.hpp"

#include <utility>

#include "properties/core/inputs.hpp"

namespace ropecheck {
namespace {

double length_from(std::uint64_t bits) { return 1 + static_cast<double>(bits >> 11U) * 0x1p-53; }

}  // namespace

Probes::Probes(const Spec& spec, DType dtype, Index tokens, std::uint64_t seed)
    : x_(dtype, {1, tokens, kProbeHeads, spec.head_dim}) {
  const auto form = lower(spec);
  for (Index vector = 0; vector < x_.shape().vectors(); ++vector) {
    const auto head = static_cast<ProbeHead>(vector % kProbeHeads);
    const std::uint64_t head_bits = mix(seed, vector);
    for (int channel = 0; channel < spec.head_dim; ++channel)
      x_.set(vector, channel, length_from(mix(head_bits, channel)));
    for (const Plane& plane : form->planes) {
      const double length = head == ProbeHead::unit ? 1 : x_.at(vector, plane.first);
      const Phase direction = head == ProbeHead::unit ? 0 : mix(head_bits, plane.second);
      const auto turn = fast_turn<double>(direction << 64U);
      x_.set(vector, plane.first, length * turn.cos);
      x_.set(vector, plane.second, length * turn.sin);
      if (head == ProbeHead::cancelling) lengths_.push_back(length);
    }
  }
}

const Tensor& Probes::at(const std::shared_ptr<const NormalForm>& form, Index start) {
  if (std::exchange(form_, form) != form) turns_.emplace(*form);
  const Spec& spec = form->spec;
  const int first = spec.rotated().begin;
  std::vector<double> head(spec.rotary_dim);
  const double* length = lengths_.data();
  for (Index token = 0; token < x_.shape().tokens; ++token) {
    const auto turns = turns_.value().at(start + token);
    for (int begin = 0; begin < spec.planes(); begin += kLanes) {
      const TurnBlock<double>& block = turns[begin / kLanes];
      // Tokens take turns in which of the two results cancels.
      const Lanes<double>& firsts = token % 2 == 0 ? block.sin : block.cos;
      const Lanes<double>& seconds = token % 2 == 0 ? block.cos : block.sin;
      const double sign = token % 2 == 0 ? 1 : -1;
      const Plane* planes = &form->planes[begin];
      const int count = std::min(kLanes, spec.planes() - begin);
      const auto fill = [&](auto first_of, auto second_of) {
        ROPECHECK_INDEPENDENT
        for (int i = 0; i < count; ++i) {
          head[first_of(i) - first] = length[i] * firsts[i];
          head[second_of(i) - first] = sign * length[i] * seconds[i];
        }
      };
      if (spec.pairing == Pairing::half) {
        fill([c = planes->first](int i) { return c + i; },
             [c = planes->second](int i) { return c + i; });
      } else {
        fill([planes](int i) { return planes[i].first; },
             [planes](int i) { return planes[i].second; });
      }
      length += count;
    }
    store_all(x_.dtype(),
              x_.data(token * kProbeHeads + static_cast<Index>(ProbeHead::cancelling), first),
              head);
  }
  return x_;
}

}  // namespace ropecheck
