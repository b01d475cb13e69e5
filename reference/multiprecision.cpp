#include "reference/multiprecision.hpp"

namespace ropecheck {

std::vector<Big> exact_frequencies(const Spec& spec) {
  // A running product costs at most 4 of the 64 digits.
  const Big ratio = exp(-log(Big(spec.base)) / spec.planes());
  std::vector<Big> frequencies(spec.planes(), Big(1));
  for (std::size_t i = 1; i < frequencies.size(); ++i) frequencies[i] = frequencies[i - 1] * ratio;
  return frequencies;
}

Turn<Big> exact_turn(const Big& angle) {
  // Boost would reduce a large angle in triple precision, which is slow and not needed here.
  const Big& full_turn = boost::math::constants::two_pi<Big>();
  const Big reduced = angle - round(angle / full_turn) * full_turn;
  return {cos(reduced), sin(reduced)};
}

}  // namespace ropecheck
