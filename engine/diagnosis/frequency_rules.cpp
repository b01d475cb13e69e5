// That planes turn steadily, at other frequencies. Those are measured, and then named if they can
// be.
#include <fmt/format.h>

#include <set>

#include "engine/diagnosis/fitting.hpp"
#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

using AppliedSpectrum = std::vector<AppliedFrequency>;

/// What a rule for a frequency may go by.
struct Rung {
  const NormalForm& form;
  int plane;
  double asked;
  double exponent;  ///< 2i / rotary_dim.
  double plain;     ///< Before any schedule.
  double factor;

  double asked_of(Index other) const { return std::fabs(form.planes[other].frequency); }
  /// With the exponent multiplied by this.
  double steeper(double times) const { return asked * std::pow(plain, times - 1); }
  bool is_blended() const {
    return asked < plain * (1 - 1e-9) && asked > plain / factor * (1 + 1e-9);
  }
};

Hypothesis with_frequencies(std::string cause,
                            const std::function<double(const Rung&)>& frequency_of,
                            std::string key = "") {
  Hypothesis made = with_form(std::move(cause), [=](NormalForm& form) {
    const NormalForm asked = form;
    const Spec& spec = form.spec;
    for (int i = 0; i < spec.planes(); ++i) {
      const double exponent = rule_of(spec.axes).rung_of(spec, i).exponent();
      const double own = std::fabs(asked.planes[i].frequency);
      const double frequency = frequency_of(
          {asked, i, own, exponent, std::pow(spec.base, -exponent), spec.schedule.factor});
      if (frequency != own && std::fabs(frequency) < kBaseLimit)
        set_frequency(form.planes[i], spec.sign == Sign::reversed ? -frequency : frequency);
    }
  });
  made.key = std::move(key);
  return made;
}

std::string speed_text(double least, double most) {
  if (std::fabs(most) < 1e-4 && std::fabs(least) < 1e-4) return "not at all";
  if (least < 0) return fmt::format("at {:.3g} to {:.3g} times their frequency", least, most);
  const bool is_slow = most < 1;
  const double low = is_slow ? 1 / most : least;
  const double high = is_slow ? 1 / least : most;
  const char* way = is_slow ? "too slowly" : "too fast";
  if (high < 1.01) return fmt::format("{}, by up to {:.2g} of their frequency", way, high - 1);
  return high < low * 1.005 ? fmt::format("{:.3g} times {}", low, way)
                            : fmt::format("{:.3g} to {:.3g} times {}", low, high, way);
}

/// "planes 0-19 turn 4 times too slowly and planes 40-63 4 times too fast".
std::string runs_text(const AppliedSpectrum& spectrum) {
  std::vector<std::string> runs;
  const auto ratio = [](const AppliedFrequency& f) { return f.applied / f.asked; };
  const auto kind = [&](const AppliedFrequency& f) {
    return f.is_wrong ? (ratio(f) < 1 ? -1 : 1) : 0;
  };
  for (auto begin = spectrum.begin(), end = begin; begin != spectrum.end(); begin = end) {
    end =
        std::find_if(begin, spectrum.end(), [&](const auto& f) { return kind(f) != kind(*begin); });
    if (kind(*begin) == 0) continue;
    const auto [least, most] = std::ranges::minmax(std::span(begin, end), {}, ratio);
    runs.push_back(fmt::format("planes {}-{}{} {}", begin - spectrum.begin(),
                               end - spectrum.begin() - 1, runs.empty() ? " turn" : "",
                               speed_text(ratio(least), ratio(most))));
  }
  if (runs.size() > 3)
    runs = {runs[0], runs[1], fmt::format("{} more runs of planes", runs.size() - 2)};
  return fmt::format("of {} planes, {}", spectrum.size(), fmt::join(runs, " and "));
}

/// Rules with one constant, which is taken from this plane.
void add_constants(const Interpretation& subject, const AppliedFrequency& f, int plane,
                   Hypotheses& all) {
  using R = const Rung&;
  const Spec& spec = subject.spec;
  const double ratio = f.applied / f.asked;
  const double exponent = rule_of(spec.axes).rung_of(spec, plane).exponent();
  const double steepness = 1 - std::log(ratio) / std::log(spec.base) / exponent;
  const auto add = [&](const char* pattern, double measured, double (*frequency)(R, double)) {
    for (const double c : roundings(measured))
      all.push_back(with_frequencies(
          fmt::format(fmt::runtime(pattern), c), [=](R r) { return frequency(r, c); }, pattern));
  };
  for (const double base : roundings(std::pow(spec.base, steepness))) {
    all.push_back(as_if(fmt::format("base is {}, expected {}", base, spec.base),
                        [base](Interpretation& r) { r.spec.base = base; }));
    all.back().key = fmt::format("base is {}", base);
  }
  add("every frequency is multiplied by {}", ratio, [](R r, double c) { return r.asked * c; });
  add("the exponent 2i / rotary_dim is multiplied by {0}: the base is in effect base ^ {0}",
      steepness, [](R r, double c) { return r.steeper(c); });
  add("the exponent is divided by {}, not by rotary_dim", spec.rotary_dim / steepness,
      [](R r, double c) { return r.steeper(r.form.spec.rotary_dim / c); });
  add("the exponent is (2i {:+}) / rotary_dim", (steepness - 1) * exponent * spec.rotary_dim,
      [](R r, double c) {
        return r.asked * std::pow(r.form.spec.base, -c / r.form.spec.rotary_dim);
      });
  add("the exponent is divided by rotary_dim {:+}", spec.rotary_dim / steepness - spec.rotary_dim,
      [](R r, double c) {
        return r.steeper(r.form.spec.rotary_dim / (r.form.spec.rotary_dim + c));
      });
  add("the base is multiplied by {}", std::pow(spec.base, steepness - 1),
      [](R r, double c) { return r.asked * std::pow(c, -r.exponent); });
  add("every frequency is a little low, the fastest most: {} is added to 1 / frequency",
      1 / f.applied - 1 / f.asked, [](R r, double c) { return 1 / (1 / r.asked + c); });
  add("{} is added to every frequency", f.applied - f.asked,
      [](R r, double c) { return r.asked + c; });
  add("no frequency is below {}", f.applied, [](R r, double c) { return std::max(r.asked, c); });
  add("frequencies are rounded to multiples of {}", std::exp2(std::ilogb(f.applied - f.asked) + 2),
      [](R r, double c) { return std::nearbyint(r.asked / c) * c; });
}

void add_names(const std::string& runs, Hypotheses& all) {
  using R = const Rung&;
  const auto add = [&](const char* cause, double (*frequency)(R)) {
    all.push_back(with_frequencies(cause, frequency));
  };
  const auto add_with_runs = [&](const char* cause, double (*frequency)(R)) {
    all.push_back(with_frequencies(fmt::format("{}: {}", runs, cause), frequency, cause));
  };
  add("planes do not turn", [](R) { return 0.0; });
  add("the exponent is divided by head_dim, not rotary_dim",
      [](R r) { return r.steeper(1.0 * r.form.spec.rotary_dim / r.form.spec.head_dim); });
  add("the exponent is half of what it should be, as with i for 2i",
      [](R r) { return r.steeper(0.5); });
  add("the exponent is divided by the power of two from rotary_dim up", [](R r) {
    return r.steeper(1.0 * r.form.spec.rotary_dim /
                     std::bit_ceil<unsigned>(r.form.spec.rotary_dim));
  });
  add("the exponent has the wrong sign", [](R r) { return r.steeper(-1); });
  add("the exponent is cut to a whole number, so all planes turn alike",
      [](R r) { return r.steeper(0); });
  add("the base is cut to a whole number", [](R r) {
    return r.asked * std::pow(std::floor(r.form.spec.base) / r.form.spec.base, -r.exponent);
  });

  add("frequencies are multiplied by factor, not divided",
      [](R r) { return r.plain * r.plain / r.asked; });
  add("the schedule's scaling is applied twice", [](R r) { return r.asked * r.asked / r.plain; });
  add("every frequency is divided by factor", [](R r) { return r.plain / r.factor; });
  add("the schedule's frequencies are ignored, though its gain is applied",
      [](R r) { return r.plain; });
  add("the base's scale is not raised to rotary_dim / (rotary_dim - 2)",
      [](R r) { return r.plain * std::pow(r.asked / r.plain, 1 - 2.0 / r.form.spec.rotary_dim); });
  add("the base's scale is raised to rotary_dim / (rotary_dim - 1), not / (rotary_dim - 2)",
      [](R r) {
        return r.plain * std::pow(r.asked / r.plain, 1 - 1.0 / (r.form.spec.rotary_dim - 1));
      });
  add("each axis's frequencies begin again from the fastest", [](R r) {
    return r.asked_of(
        std::count_if(r.form.planes.begin(), r.form.planes.begin() + r.plane,
                      [&](const Plane& p) { return p.axis == r.form.planes[r.plane].axis; }));
  });
  add_with_runs("the ramp is reversed, so the fast planes are scaled and the slow ones are not",
                [](R r) { return r.plain + r.plain / r.factor - r.asked; });
  add_with_runs("the blend between unscaled and scaled planes is reversed", [](R r) {
    return r.is_blended() ? r.plain + r.plain / r.factor - r.asked : r.asked;
  });
  add_with_runs("the planes that should be blended are not scaled at all",
                [](R r) { return r.is_blended() ? r.plain : r.asked; });
  add_with_runs("the planes that should be blended are scaled in full",
                [](R r) { return r.is_blended() ? r.plain / r.factor : r.asked; });
}

void add_plane_maps(const AppliedSpectrum& spectrum, Hypotheses& all) {
  std::vector<Pair<Index>> pairs;
  for (const AppliedFrequency& f : spectrum) {
    const auto nearest = std::ranges::min_element(
        spectrum, {}, [&](const auto& g) { return std::fabs(g.asked - f.applied); });
    if (f.is_wrong) pairs.push_back({&f - spectrum.data(), nearest - spectrum.begin()});
  }
  for (const IndexMap& map : maps_through(pairs, std::ssize(spectrum))) {
    all.push_back(with_frequencies(
        "plane i turns at the frequency of plane " + map.text("i", "planes"),
        [=](const Rung& r) { return r.asked_of(map.apply(r.plane, r.form.spec.planes())); }));
  }
}

/// Whether the planes are off by so little, and so evenly to both sides, that rounding may be why.
bool looks_rounded(const AppliedSpectrum& spectrum) {
  std::array<int, 2> sides{};
  for (const AppliedFrequency& f : spectrum) {
    if (f.is_wrong && !(std::fabs(f.applied / f.asked - 1) < 2e-5)) return false;
    if (f.is_wrong && std::fabs(f.applied / f.asked - 1) > 0x1p-22)
      ++sides.at(f.applied < f.asked ? 0 : 1);
  }
  return sides[0] + sides[1] < 4 || std::ranges::min(sides) > 0;
}

Marks turns_steadily(const Interpretation& r) {
  const AppliedSpectrum spectrum = applied_frequencies(r);
  if (spectrum.empty()) return r.marks();
  return r.marks([&](const PlaneSample& p) {
    const AppliedFrequency& f = spectrum[p.plane];
    const double more = (f.applied - f.asked) * (std::signbit(p.frequency) ? -1 : 1) *
                        static_cast<double>(p.position);
    const bool holds = !(std::fabs(std::arg(p.excess() * std::polar(1.0, -more))) >
                         3 * p.noise() + std::fabs(more) * 0x1p-19);
    return Pair<bool>{holds && std::isfinite(p.y.first), holds && std::isfinite(p.y.second)};
  });
}

}  // namespace

void add_frequency_rules(const Interpretation& subject, Hypotheses& all) {
  const AppliedSpectrum spectrum = applied_frequencies(subject);
  add_names(runs_text(spectrum), all);
  const auto first = std::ranges::find_if(spectrum.begin() + (spectrum.size() > 1 ? 1 : 0),
                                          spectrum.end(), &AppliedFrequency::is_wrong);
  const auto last =
      std::ranges::find_if(spectrum.rbegin(), spectrum.rend(), &AppliedFrequency::is_wrong);
  if (last == spectrum.rend()) return;
  add_plane_maps(spectrum, all);
  if (looks_rounded(spectrum)) return;
  for (const AppliedFrequency* f : {first == spectrum.end() ? &*last : &*first, &*last})
    add_constants(subject, *f, static_cast<int>(f - spectrum.data()), all);
  std::set<Index> positions;
  double longer = 0;
  subject.for_each_plane([&](const PlaneSample& p) {
    if (!p.is_right()) positions.insert(p.position);
    if (std::fabs(std::abs(p.excess()) - 1) > p.noise()) longer = std::abs(p.excess());
  });
  // Any angle at one position or two is some frequency's.
  if (positions.size() < 3) return;
  const Schedule& schedule = subject.spec.schedule;
  all.push_back(
      {fmt::format(
           "the frequencies are wrong: {}, {}{}",
           schedule.is_scaled()
               ? fmt::format("under {} with factor {}", name(schedule.kind), schedule.factor)
               : fmt::format("with base {}", subject.spec.base),
           runs_text(spectrum),
           longer == 0 || std::fabs(longer - 1) < 1e-3
               ? ""
               : fmt::format("; results are also {:.4g} times as long as they should be", longer)),
       turns_steadily, Predicts::a_family, "the frequencies are wrong"});
}

}  // namespace ropecheck
