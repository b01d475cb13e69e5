#include "engine/diagnosis/interpretation.hpp"
#include "harness/features/coordinates.hpp"
#include "properties/support/lone_rotation.hpp"

namespace ropecheck {
namespace {

/// As in the judge, a result that may have overflowed says nothing.
bool is_evidence(const PlaneSample& p, const Rotor<long double>& rotor, const Bounds& limits,
                 const GainRange& gains) {
  const long double size = std::fabs(p.x.first) + std::fabs(p.x.second);
  const auto may_overflow = [&] {
    const auto [exact, bound] = enclose(rotor, p.x);
    return limits.can_overflow(size, gains) ||
           std::max(std::fabs(exact.first) + bound.first, std::fabs(exact.second) + bound.second) >
               limits.result_limit();
  };
  const bool is_ordinary =
      std::fabs(p.y.first) < limits.result_limit() && std::fabs(p.y.second) < limits.result_limit();
  const bool hides_nan = std::isnan(size) && is_ordinary && limits.keeps(Invariant::nonfinite);
  return hides_nan || (std::isfinite(size) && (is_ordinary || !may_overflow()));
}

}  // namespace

Pair<bool> PlaneSample::fits(const Rotor<long double>& turning, Pair<long double> input) const {
  const auto near = [](long double actual, long double exact, long double bound) {
    return std::isnan(exact) ? std::isnan(actual) : std::fabs(actual - exact) <= bound;
  };
  const auto [exact, bound] = enclose(turning, input);
  return {near(y.first, exact.first, bound.first), near(y.second, exact.second, bound.second)};
}

bool PlaneSample::is_right() const {
  const auto [first, second] = fits();
  return first && second;
}

std::complex<double> PlaneSample::excess() const {
  const Pair<long double> exact = rotor().turn(x);
  return std::complex<double>(std::complex(y.first, y.second) /
                              std::complex(exact.first, exact.second));
}

double PlaneSample::noise() const {
  const auto [exact, bound] = enclose(rotor(), x);
  return static_cast<double>(std::hypot(bound.first, bound.second) /
                             std::hypot(exact.first, exact.second));
}

Interpretation::Interpretation(const Observation& observation, const Precision& precision)
    : seen(observation),
      spec(seen.spec),
      length(seen.settled),
      positions(seen.positions),
      spacing(spacing_of(*seen.declaration, seen.spec, seen.call)),
      side(seen.part == Part::q ? Side::query : Side::key),
      rotates(seen.part != Part::v && seen.part != Part::stored_values),
      has_gain(seen.part != Part::stored_keys),
      precision(precision),
      delivery(seen.delivery),
      x(seen.x),
      y(seen.y) {
  follow(seen.call);
  if (seen.part == Part::stored_keys) spec.pairing = output_pairing(spec.pairing);
}

void Interpretation::follow(const Call& call) {
  // V keeps its type, whatever becomes of q and k.
  const Call asked = is_q_or_k(seen.part) ? call : preserving({Invariant::dtype}, call);
  const Product source = !rotates ? Product::v : (side == Side::query ? Product::q : Product::k);
  steps =
      steps_after_the_norm({*seen.declaration, seen.spec, asked}, source, {.input_rounding = true});
}

std::vector<double> Interpretation::coordinates() const {
  std::vector<double> all;
  for (const Index position : positions) {
    const auto axis = static_cast<int>(std::ssize(all) / x.shape().all_tokens());
    all.push_back(static_cast<double>(position) * spacing_on(spacing, axis).step);
  }
  return all;
}

void Interpretation::move_to(std::span<const double> coordinates) {
  SpacedPositions moved = as_positions(coordinates);
  positions = std::move(moved.positions);
  spacing.resize(spec.axis_count());
  for (AxisSpacing& axis : spacing) axis.step = moved.step;
}

void Interpretation::scale_by(double scale) {
  follow(preserving({Invariant::dtype}, seen.call));
  steps.insert(steps.begin(), std::make_shared<ConversionStep>(Conversion{y.dtype(), scale}));
}

Bounds Interpretation::bounds() const {
  auto form = std::make_shared<NormalForm>(*lower(spec, length));
  const long double gain = form->gain;
  if (!has_gain) form->gain = 1;
  if (reshape) reshape(*form);
  // An account is of the whole model, and the kernel shows what is left of it.
  if (seen.declaration->gain == GainPlace::elsewhere && seen.part != Part::stored_keys)
    form->gain /= gain;
  return {Oracle(form).spaced(spacing), precision, x.dtype(), delivery, steps};
}

Pair<int> Interpretation::channels(int plane, Pairing pairing) const {
  const auto [first, second] = channels_of(pairing, spec.planes(), plane);
  return {spec.rotated().begin + first, spec.rotated().begin + second};
}

Rotor<long double> Interpretation::rotor_for(const Bounds& limits, int plane, Index position,
                                             Index head, bool is_second) const {
  const auto with = [&](TableEntry entry) {
    if (misread) entry = misread(entry);
    return limits.rotor<long double>(
        plane, position + limits.effect().table_shift.of(entry.head, entry.is_second), side);
  };
  Rotor<long double> rotor = with({head, is_second, false});
  if (!misread) return rotor;
  const Rotor<long double> of_sin = with({head, is_second, true});
  std::tie(rotor.turn.sin, rotor.cross) = std::pair(of_sin.turn.sin, of_sin.cross);
  return rotor;
}

void Interpretation::for_each_plane(const std::function<void(const PlaneSample&)>& visit) const {
  if (!rotates) return;
  const Bounds limits = bounds();
  const Effect& made = limits.effect();
  const GainRange gains = limits.gains(0, side);
  const auto asked = lower(spec, length);
  const Shape shape = x.shape();
  std::vector<Rotor<long double>> rotors(spec.planes());
  std::vector<Rotor<long double>> second_rotors(made.table_shift.by_half != 0 ? rotors.size() : 0);
  for (Index vector = 0; vector < shape.vectors(); ++vector) {
    const auto place_of = [&](int plane) {
      return limits.form().planes[plane].axis * shape.all_tokens() + vector / shape.heads;
    };
    const Index head = vector % shape.heads;
    for (int i = 0; i < spec.planes() && (head == 0 || made.table_shift.by_head != 0); ++i) {
      rotors[i] = rotor_for(limits, i, positions[place_of(i)], head, false);
      if (!second_rotors.empty())
        second_rotors[i] = rotor_for(limits, i, positions[place_of(i)], head, true);
      // The bound has the drift of the spec's frequency, and a faster plane drifts more.
      const double faster =
          std::fabs(limits.form().planes[i].frequency / asked->planes[i].frequency) /
          limits.form().coordinate(limits.form().planes[i].axis, 1);
      if (faster > 1 && std::isfinite(faster))
        rotors[i].swing = std::min<long double>(rotors[i].swing * faster, 1);
      if (faster > 1) rotors[i].sag += rotors[i].swing * rotors[i].swing;
    }
    for (int i = 0; i < spec.planes(); ++i) {
      const auto pair = [&](const Tensor& t, Pairing pairing) {
        const auto [first, second] = channels(i, pairing);
        return Pair<long double>{t.at(vector, first), t.at(vector, second)};
      };
      const PlaneSample p{rotors,
                          vector,
                          i,
                          place_of(i),
                          positions[place_of(i)],
                          limits.form().planes[i].frequency * made.sin_sign,
                          pair(x, made.reads),
                          pair(y, made.writes),
                          second_rotors.empty() ? nullptr : &second_rotors[i]};
      if (is_evidence(p, rotors[i], limits, gains)) visit(p);
    }
  }
}

Marks Interpretation::marks(const std::function<Pair<bool>(const PlaneSample&)>& holds) const {
  const Bounds limits = bounds();
  const auto passes = [&](double input, double output) {
    if (rotates && !limits.keeps(Invariant::unrotated_bits)) {
      const auto [exact, bound] = limits.passed_through<long double>(input);
      return !(std::fabs(exact) + bound < limits.result_limit()) ||
             std::fabs(output - exact) <= bound;
    }
    // A gradient may change the sign of a zero.
    return same_bits(input, output) ||
           (!limits.keeps(Invariant::direction) && (input == output || !std::isfinite(input)));
  };
  const Shape shape = x.shape();
  const Channels copied = rotates ? spec.unrotated() : Channels{0, spec.head_dim};
  Marks all(shape.elements(), true);
  for (Index vector = 0; vector < shape.vectors(); ++vector) {
    for (Index channel = copied.begin; channel < copied.end; ++channel)
      all[vector * shape.channels + channel] = passes(x.at(vector, channel), y.at(vector, channel));
  }
  for_each_plane([&](const PlaneSample& p) {
    const auto [first, second] = channels(p.plane, limits.effect().writes);
    const Pair<bool> held = holds(p);
    all[p.vector * shape.channels + first] = held.first;
    all[p.vector * shape.channels + second] = held.second;
  });
  return all;
}

Marks Interpretation::marks() const {
  return marks([](const PlaneSample& p) { return p.fits(); });
}

bool Interpretation::rotated_channels_fit() const {
  bool all = true;
  for_each_plane([&](const PlaneSample& p) { all &= p.is_right(); });
  return all;
}

Interpretation Interpretation::corrected() const {
  Interpretation right = *this;
  const Effect made = effect();
  for (Index i = 0; i < x.shape().elements(); ++i) right.y.set(0, i, x.at(0, i) * made.scale);
  for_each_plane([&](const PlaneSample& p) {
    const auto [first, second] = channels(p.plane, made.writes);
    right.y.set(p.vector, first, static_cast<double>(p.rotor().turn(p.x).first));
    const Rotor<long double>& of_second = p.second_rotor != nullptr ? *p.second_rotor : p.rotor();
    right.y.set(p.vector, second, static_cast<double>(of_second.turn(p.x).second));
  });
  return right;
}

}  // namespace ropecheck
