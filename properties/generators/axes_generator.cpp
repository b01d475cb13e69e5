// Which planes follow which axis.
#include <algorithm>

#include "harness/cases/inputs.hpp"
#include "properties/generators/parts.hpp"

namespace ropecheck::gens {
namespace {

using AxisMap = std::vector<int>;

/// A block of planes for each axis: of about equal sizes, as in real models, or of any.
Gen<AxisMap> blocks_of_planes(int planes, int count, bool are_even) {
  Gen<AxisMap> drawn = just(AxisMap{});
  for (int axis = 0; axis < count; ++axis) {
    drawn = mapcat(drawn, [=](const AxisMap& so_far) {
      const Index rest = planes - std::ssize(so_far);
      const Index left = count - axis;
      const auto sizes = are_even ? scaled(between(0, 2), 1, (rest + left - 1) / left)
                                  : between(left == 1 ? rest : 0, rest);
      return map(sizes, [=](Index size) {
        AxisMap longer = so_far;
        longer.insert(longer.end(), std::min(size, rest), axis);
        return longer;
      });
    });
  }
  return drawn;
}

/// All axes in turn; the last two in turn and then the first, as in ERNIE-VL; or at random.
AxisMap mingled_planes(int planes, int count, std::uint64_t seed) {
  AxisMap axes(planes);
  const auto alternating = static_cast<int>(count == 2 ? planes : 1 + mix(seed, 0) % planes);
  for (int i = 0; i < planes; ++i) {
    const std::array choices{i % count, i < alternating ? count - 2 + i % 2 : 0,
                             static_cast<int>(mix(seed, i) % count)};
    axes[i] = choices.at(seed % choices.size());
  }
  return axes;
}

}  // namespace

Gen<Spec> with_shared_planes(const Declaration& declaration, const Spec& spec) {
  if (!rule_of(spec.axes).list) return just(spec);
  const auto counts =
      declaration.axis_counts.empty() ? just(kUsualAxisCount) : elementOf(declaration.axis_counts);
  return mapcat(counts, [spec, planes = spec.planes()](int count) {
    const auto maps = either(
        spec.axes == Axes::mapped ? 80 : 0,
        map(seeds(), std::bind_front(&mingled_planes, planes, count)),
        oneOf(blocks_of_planes(planes, count, true), blocks_of_planes(planes, count, false)));
    return map(maps, [=](const AxisMap& axes) {
      Spec shared = spec;
      share_planes(shared, spec.axes, axes, count);
      return shared;
    });
  });
}

}  // namespace ropecheck::gens
