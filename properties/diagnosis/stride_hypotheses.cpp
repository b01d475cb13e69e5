// That a stride is taken to be what it would be in a dense tensor.
#include <fmt/core.h>

#include <unordered_map>

#include "properties/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

/// The tensor that lies in the same memory under other strides. What lies outside it is NaN.
Tensor reinterpreted(const Tensor& tensor, const Strided& actual, const Strided& assumed) {
  std::unordered_map<Index, double> memory;
  const Index size = size_of(tensor.dtype());
  actual.for_each_run([&](Index offset, Index vector, Index channel, Index count) {
    for (Index i = 0; i < count; ++i) memory[offset + i * size] = tensor.at(vector, channel + i);
  });
  Tensor result = tensor;
  assumed.for_each_run([&](Index offset, Index vector, Index channel, Index count) {
    for (Index i = 0; i < count; ++i) {
      const auto found = memory.find(offset + i * size);
      result.set(vector, channel + i, found == memory.end() ? std::nan("") : found->second);
    }
  });
  return result;
}

/// The stride of an axis that follows from the one inside it.
Strided ignoring(Strided tensor, std::span<const Axis> axes, Axis axis) {
  const auto* const place = &*std::ranges::find(axes, axis);
  extent(tensor.strides, axis) =
      axis == Axis::channels ? 1
                             : extent(tensor.strides, place[1]) * extent(tensor.shape, place[1]);
  return tensor;
}

Strided placed(const Reading& r, const Declaration& declaration, const std::array<View, 3>& views) {
  const Index granule = std::max(declaration.alignment / size_of(r.x.dtype()), 1);
  const View& view = views.at(static_cast<std::size_t>(r.seen.part));
  return arrange(element_of(r.x.dtype()), r.x.shape(),
                 {axes_of(declaration.layout), view, {}, granule});
}

bool ignores_stride(Reading r, const Declaration& declaration, Axis axis) {
  const Storage& storage = r.seen.call.storage;
  if (r.conversion || storage.fused || !storage.broadcast.empty() || r.seen.call.token_step > 1)
    return false;
  const bool in_place = storage.in_place || declaration.in_place == InPlace::always;
  const std::span<const Axis> axes = axes_of(declaration.layout);
  const Strided input = placed(r, declaration, storage.inputs);
  const Strided output = in_place ? input : placed(r, declaration, storage.outputs);
  r.x = reinterpreted(r.x, input, ignoring(input, axes, axis));
  if (ignoring(output, axes, axis).strides == output.strides) return r.fits();

  // What the kernel wrote into padding was not read back.
  r.y = reinterpreted(r.y, output, ignoring(output, axes, axis));
  Index compared = 0;
  const bool fits = r.every_plane([&](const PlaneSample& plane) {
    const Rotor<long double>& rotor = plane.rotors[plane.plane];
    compared += plane.vector > 0 && !std::isnan(plane.y.first) ? 1 : 0;
    return (std::isnan(plane.y.first) || plane.first_is(rotor, plane.x)) &&
           (std::isnan(plane.y.second) || plane.second_is(rotor, plane.x));
  });
  return fits && compared > 0;
}

/// The rotated channels are right, and the others come from where a dense tensor has them.
bool copies_dense_tail(Reading r, const Declaration& declaration) {
  if (!r.rotated_channels_fit()) return false;
  const std::span<const Axis> axes = axes_of(declaration.layout);
  const Strided input = placed(r, declaration, r.seen.call.storage.inputs);
  return std::ranges::any_of(axes, [&](Axis axis) {
    r.x = reinterpreted(r.seen.x, input, ignoring(input, axes, axis));
    return r.unrotated_channels_fit();
  });
}

/// Positions that were stored tokens first are read rows first.
void transpose_positions(Reading& r) {
  const Call& call = r.seen.call;
  const View& view = call.storage.positions;
  if (view.order.empty() || view.padding != View{}.padding || r.spec.axis_count() > 1) return;
  for (Index i = 0; i < std::ssize(r.positions); ++i)
    r.positions[i] = r.seen.positions[i % call.batch * call.tokens + i / call.batch];
}

}  // namespace

void add_stride_hypotheses(const Reading& subject, const Declaration& declaration,
                           Hypotheses& all) {
  if (!subject.seen.call.storage.has_views() || declaration.cache) return;
  for (const Axis axis : axes_of(declaration.layout)) {
    const std::array nouns{"batch", "token", "head", "channel"};
    all.push_back(
        {fmt::format("the {} stride is ignored", nouns.at(static_cast<std::size_t>(axis))),
         [&declaration, axis](const Reading& r) { return ignores_stride(r, declaration, axis); }});
  }
  all.push_back({"the unrotated channels are read as if the input were dense",
                 [&declaration](const Reading& r) { return copies_dense_tail(r, declaration); }});
  all.push_back(as_if("the strides of the positions are ignored", transpose_positions));
}

}  // namespace ropecheck
