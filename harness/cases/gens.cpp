#include "harness/cases/gens.hpp"

#include <bit>

namespace ropecheck::gens {

Gen<Index> between(Index lowest, Index highest) {
  return [=](rc::Random random, int /*size*/) {
    if (highest < lowest) throw std::logic_error("a number was drawn from an empty range");
    const auto count = static_cast<std::uint64_t>(highest - lowest + 1);
    return rc::makeShrinkable<Drawn<Index>>(lowest + static_cast<Index>(random.next() % count));
  };
}

Gen<double> real_between(double lowest, double highest) {
  return map(between(0, 10000), [=](Index step) {
    return lowest + (highest - lowest) * static_cast<double>(step) / 10000;
  });
}

Gen<bool> percent(int chance) {
  return map(between(0, 99), [chance](Index drawn) { return drawn < chance; });
}

Gen<std::uint64_t> seeds() {
  return map(between(0, 0xFFFF'FFFF),
             [](Index drawn) { return static_cast<std::uint64_t>(drawn); });
}

Gen<Index> of_any_size(Index highest) {
  const auto most_bits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(highest)));
  return mapcat(between(0, most_bits), [highest](Index bits) {
    return between((Index{1} << bits) / 2, std::min((Index{1} << bits) - 1, highest));
  });
}

Gen<Index> near_power_of_two(int lowest, int highest, Index step) {
  return rc::gen::apply([step](Index bits, Index side) { return (Index{1} << bits) + step * side; },
                        between(lowest, highest), between(-1, 1));
}

Gen<Index> scaled(Gen<Index> x, Index factor, Index offset) {
  return map(std::move(x), [=](Index value) { return offset + factor * value; });
}

}  // namespace ropecheck::gens
