// A unit vector in each plane gets the length of its gain, and between positions p and p + d turns
// by d * frequency. d climbs by factors of 8, so the first d that fails measures the frequency
// without aliasing.
#include <fmt/core.h>
#include <numbers>

#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

using Phasor = BoundedPlane<long double>;

constexpr Index kLadderFactor = 8;

void expect_gain(const BoundedPlanes<long double>& planes, int plane) {
  const Phasor probe = planes.head()[plane];
  const auto ratio = static_cast<double>(std::fabs(probe.length - 1) / probe.noise);
  if (ratio <= 1) return;
  const long double gain = planes.gain(plane);
  throw Violation{
      {FailureKind::value, "each plane has the spec's gain",
       fmt::format("plane {} has gain {}", plane,
                   comparison_text(probe.length * gain, "spec", gain, probe.noise * gain, ratio)),
       ratio}};
}

void expect_turn(Session& session, const Phasor& from, const Phasor& to, int plane,
                 Index distance) {
  const auto cos = inner_product(from, to);
  const long double sin = from.value.first * to.value.second - from.value.second * to.value.first;
  const auto exact = session.oracle().turn<long double>(plane, distance);
  const auto ratio =
      static_cast<double>(std::hypot(cos.value - exact.cos, sin - exact.sin) / cos.radius);
  session.coverage().worst_ratio = std::max(session.coverage().worst_ratio, ratio);
  session.coverage().compared += 2;
  if (ratio <= 1) return;

  const long double excess =
      std::atan2(sin * exact.cos - cos.value * exact.sin, cos.value * exact.cos + sin * exact.sin);
  const NormalForm& form = session.oracle().form();
  const int axis = form.planes[plane].axis;
  const double apart = form.coordinate(axis, distance);
  const long double frequency = form.planes[plane].frequency / form.coordinate(axis, 1);
  const long double resolution = cos.radius / std::fabs(apart);
  const long double estimate = frequency + excess / apart;
  const long double measured = std::fabs(estimate) < 0x1p-40 * resolution ? 0 : estimate;
  const auto period = [](long double radians) { return 2 * std::numbers::pi / radians; };
  throw Violation{
      {FailureKind::value, "each plane turns at the spec's frequency",
       fmt::format("over a distance of {}, plane {} has frequency {}; period {:.6g}, spec {:.6g}",
                   apart, plane, comparison_text(measured, "spec", frequency, resolution, ratio),
                   period(measured), period(frequency)),
       ratio}};
}

/// One token of a call's result.
struct Token {
  const Call& call;
  const BoundedTensor& result;
  Index index;

  Index position(const Plane& plane) const {
    return position_of(call.positions, call.batch * call.tokens, plane, index);
  }
};

/// Compares the first and last head.
void compare(Session& session, const Token& from, const Token& to) {
  const Bounds& bounds = session.bounds(from.call.dtype);
  const Index heads = from.result.shape().heads;
  BoundedPlanes<long double> start(bounds, from.result);
  BoundedPlanes<long double> end(bounds, to.result);
  for (const Index head : {Index{0}, heads - 1}) {
    const Pair<Index> vectors{from.index * heads + head, to.index * heads + head};
    if (from.result.exclusion(vectors.first) != Exclusion::none ||
        to.result.exclusion(vectors.second) != Exclusion::none)
      continue;
    start.read(vectors.first);
    end.read(vectors.second);
    for (int i = 0; i < session.spec().planes(); ++i) {
      expect_gain(end, i);
      const Plane& plane = bounds.form().planes[i];
      const Index distance = to.position(plane) - from.position(plane);
      if (distance != 0) expect_turn(session, start.head()[i], end.head()[i], i, distance);
    }
  }
}

void check_spectrum(Session& session, const Case& c) {
  Call call = c.calls.front();
  call.data = {Pattern::unit};
  call.storage.broadcast.clear();
  const Index last = call.batch * call.tokens - 1;
  if (last < 0) return;
  const BoundedTensor probe(make_input(c.spec, call));
  const BoundedTensor start = rotate(session, call, probe);

  for (Index distance = c.shift < 0 ? -1 : 1; std::abs(distance) <= std::abs(c.shift);
       distance *= kLadderFactor) {
    const Call moved = at_positions(call, shifted(call.positions, distance));
    if (!session.accepts(moved)) break;
    compare(session, {call, start, last}, {moved, rotate(session, moved, probe), last});
  }
  for (Index token = 0; token <= last; token = token * 2 + 1) {
    compare(session, {call, start, 0}, {call, start, token});
  }
}

}  // namespace

extern const Property kSpectrum{
    .name = "spectrum",
    .statement = "each plane's measured frequency, period and gain are the spec's",
    .cases = 512,
    .profile = {.consecutive = true},
    .check = check_spectrum,
};

}  // namespace ropecheck
