#include "engine/diagnosis/fitting.hpp"

#include <fmt/format.h>

#include <numbers>
#include <numeric>
#include <set>

namespace ropecheck {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
constexpr std::size_t kMostSpans = 1 << 14;
constexpr std::size_t kPositionsShown = 6;
/// A plane with more noise than this has no angle to speak of.
constexpr double kMostNoise = 0.5;

/// factor * unknown = angle, to within the noise and whole turns.
struct Congruence {
  double factor;
  double angle;
  double noise;
};

/// The span of solutions that is nearest 0. Each factor refines what the smaller ones have fixed.
std::optional<Pair<double>> solve(std::vector<Congruence> all, double range, bool is_whole) {
  std::ranges::sort(all, {}, [](const Congruence& c) { return std::fabs(c.factor); });
  std::vector<Pair<double>> spans{{-range, range}};
  for (const Congruence& c : all) {
    const double factor = std::max(std::fabs(c.factor), 1e-30);
    const double angle = c.factor < 0 ? -c.angle : c.angle;
    std::vector<Pair<double>> narrower;
    for (const auto [low, high] : spans) {
      const auto last = static_cast<Index>(std::ceil((high * factor - angle) / kFullTurn));
      for (auto turn = static_cast<Index>(std::floor((low * factor - angle) / kFullTurn));
           turn <= last && narrower.size() < kMostSpans; ++turn) {
        const double centre = angle + kFullTurn * static_cast<double>(turn);
        // The kernel rounds the angle that it applies, which may be larger than the one asked for.
        const double slack = c.noise + std::fabs(centre) * 0x1p-21;
        Pair<double> span{std::max(low, (centre - slack) / factor),
                          std::min(high, (centre + slack) / factor)};
        if (is_whole) span = {std::ceil(span.first), std::floor(span.second)};
        if (span.first <= span.second) narrower.push_back(span);
      }
    }
    spans = std::move(narrower);
  }
  if (spans.empty()) return std::nullopt;
  return std::ranges::min(spans, {}, [](Pair<double> s) { return std::fabs(s.first + s.second); });
}

Index to_digits(Index value, int digits, double (*whole)(double)) {
  const int dropped =
      std::max(static_cast<int>(std::bit_width<std::uint64_t>(std::abs(value))) - digits, 0);
  return static_cast<Index>(std::ldexp(whole(std::ldexp(value, -dropped)), dropped));
}

Index wrapped(Index value, Index modulus) { return (value % modulus + modulus) % modulus; }

}  // namespace

std::vector<double> roundings(double value) {
  std::vector<double> all;
  for (int digits = 1; digits <= 8 && std::fabs(value) > 1e-30 && std::fabs(value) < 1e30;
       ++digits) {
    const double rounded = std::stod(fmt::format("{:.{}g}", value, digits));
    if (all.empty() || rounded != all.back()) all.push_back(rounded);
  }
  return all;
}

std::string IndexMap::text(std::string_view index, std::string_view count) const {
  return fmt::format(fmt::runtime(pattern), index, count);
}

std::vector<IndexMap> maps_through(std::span<const Pair<Index>> pairs, Index count) {
  const auto moved = std::ranges::max_element(
      pairs, {}, [](Pair<Index> p) { return p.first != p.second ? std::abs(p.first) : -1; });
  if (moved == pairs.end() || moved->first == moved->second) return {};
  const Index from = moved->first;
  const Index to = moved->second;
  std::vector<IndexMap> all;
  const auto add = [&](const char* pattern, Index constant,
                       const std::function<Index(Index, Index)>& map) {
    const auto apply = [=](Index i, Index n) { return n > 0 ? wrapped(map(i, n), n) : map(i, n); };
    if (std::ranges::all_of(pairs,
                            [&](Pair<Index> p) { return apply(p.first, count) == p.second; }))
      all.push_back({fmt::format(fmt::runtime(pattern), "{0}", "{1}", constant), apply});
  };
  Index period = 0;
  for (const auto [first, second] : pairs) period = std::gcd(period, first - second);
  add("{2}", to, [=](Index, Index) { return to; });
  for (const Index step : std::set<Index>{to - from, to - from - count, to - from + count})
    add(step > 0 ? "{0} + {2}" : "{0} - {2}", std::abs(step),
        [=](Index i, Index) { return i + step; });
  add("min({0}, {2})", to, [=](Index i, Index) { return std::min(i, to); });
  add("max({0}, {2})", to, [=](Index i, Index) { return std::max(i, to); });
  add("|{0}|", 0, [](Index i, Index) { return std::abs(i); });
  add("{0} mod {2}", period, [=](Index i, Index) { return wrapped(i, period); });
  add("{0} in a signed integer of {2} bits", std::bit_width<std::uint64_t>(period) - 1,
      [=](Index i, Index) { return wrapped(i + period / 2, period) - period / 2; });
  for (Index k = 2; k <= 256; ++k) {
    add("{0} × {2}", k, [=](Index i, Index) { return i * k; });
    add("floor({0} / {2})", k, [=](Index i, Index) { return (i - wrapped(i, k)) / k; });
    add("{0} rounded down to a multiple of {2}", k,
        [=](Index i, Index) { return i - wrapped(i, k); });
    add("{0} xor {2}", k - 1, [=](Index i, Index) { return i ^ (k - 1); });
  }
  for (const auto& [type, digits] :
       {std::pair{"bf16", 8}, {"11 bits, as in f16 or TF32", 11}, {"f32", 24}}) {
    add(fmt::format("{{0}} rounded to {}", type).c_str(), 0,
        [d = digits](Index i, Index) { return to_digits(i, d, std::nearbyint); });
    add(fmt::format("{{0}} truncated to {}", type).c_str(), 0,
        [d = digits](Index i, Index) { return to_digits(i, d, std::trunc); });
  }
  if (count == 0) return all;
  add("{1} - 1", 0, [](Index, Index n) { return n - 1; });
  add("{1} - 1 - {0}", 0, [](Index i, Index n) { return n - 1 - i; });
  add("{0} ± {1} / 2", 0, [](Index i, Index n) { return i + n / 2; });
  add("{0} ± {1} / 4, within its half", 0, [](Index i, Index n) {
    return i + (i / std::max<Index>(n / 4, 1) % 2 == 0 ? n / 4 : -n / 4);
  });
  add("{0} + 1 if {0} is odd, and else {0} - 1", 0,
      [](Index i, Index) { return i % 2 == 1 ? i + 1 : i - 1; });
  add("{0} xor ({1} / 2)", 0, [](Index i, Index n) { return i ^ (n / 2); });
  add("{0} mod ({1} / 2)", 0, [](Index i, Index n) { return i % std::max<Index>(n / 2, 1); });
  add("{0} ± half of the power of two from {1} up", 0,
      [](Index i, Index n) { return i ^ static_cast<Index>(std::bit_ceil<std::uint64_t>(n) / 2); });
  return all;
}

std::map<Index, Index> applied_positions(const Interpretation& r, bool in_all_planes) {
  std::map<Index, Index> heads;  // The first wrong head stands for its token.
  r.for_each_plane([&](const PlaneSample& p) {
    if (!p.is_right() && std::ssize(heads) < kMostTokensMeasured)
      heads.try_emplace(p.place, p.vector);
  });
  std::map<Index, std::vector<Congruence>> by_token;
  r.for_each_plane([&](const PlaneSample& p) {
    const auto head = heads.find(p.place);
    if (head != heads.end() && head->second == p.vector && (in_all_planes || !p.is_right()) &&
        p.noise() < kMostNoise && std::isnormal(std::abs(p.excess())))
      by_token[p.place].push_back({p.frequency, std::arg(p.excess()), p.noise()});
  });
  std::map<Index, Index> applied;
  for (const auto& [place, congruences] : by_token) {
    const Index asked = r.positions[place];
    std::optional<Pair<double>> span;
    for (const double range :
         {64.0, 8192.0, 0x1p18,
          2.0 * static_cast<double>(std::min(std::abs(asked), kPositionLimit))})
      if (!span) span = solve(congruences, range, true);
    if (!span) return {};
    if (span->first == span->second && span->first != 0)
      applied[place] = asked + static_cast<Index>(span->first);
  }
  return applied;
}

std::string positions_table(const Interpretation& r) {
  std::vector<Index> asked;
  std::vector<Index> applied;
  for (const auto& [place, position] : applied_positions(r)) {
    if (asked.size() == kPositionsShown) break;
    asked.push_back(r.positions[place]);
    applied.push_back(position);
  }
  if (asked.empty() || r.spec.planes() < kFewestPlanesOfAPosition) return "";
  return fmt::format("asked for positions {}, it applies {}", fmt::join(asked, ", "),
                     fmt::join(applied, ", "));
}

std::vector<AppliedFrequency> applied_frequencies(const Interpretation& r) {
  std::vector<std::array<std::map<Index, Congruence>, 2>> by_plane(r.spec.planes());  // All; wrong.
  std::vector<double> asked(r.spec.planes());
  r.for_each_plane([&](const PlaneSample& p) {
    asked[p.plane] = p.frequency;
    const Congruence c{static_cast<double>(p.position), std::arg(p.excess()), p.noise()};
    if (!(c.noise < kMostNoise) || !std::isnormal(std::abs(p.excess()))) return;
    auto& [of_all, of_wrong] = by_plane[p.plane];
    if (std::ssize(of_all) < kMostTokensMeasured) of_all.try_emplace(p.position, c);
    if (!p.is_right() && std::ssize(of_wrong) < kMostTokensMeasured)
      of_all[p.position] = of_wrong[p.position] = c;
  });
  std::vector<AppliedFrequency> all;
  for (int i = 0; i < r.spec.planes(); ++i) {
    std::optional<Pair<double>> span;
    for (const auto& by_position : by_plane[i]) {
      std::vector<Congruence> congruences;
      for (const auto& [position, c] : by_position) {
        // Far from 0, only the step from one token to the next tells the whole turns.
        if (const auto next = by_position.upper_bound(position); next != by_position.end())
          congruences.push_back({next->second.factor - c.factor, next->second.angle - c.angle,
                                 next->second.noise + c.noise});
        congruences.push_back(c);
      }
      if (!span) span = solve(congruences, std::numbers::pi, false);
    }
    if (!span) return {};
    const double applied = asked[i] + (span->first + span->second) / 2;
    const double step = spacing_on(r.spacing, rule_of(r.spec.axes).axis_of(r.spec, i)).step;
    all.push_back({std::fabs(asked[i]) / step, (std::signbit(asked[i]) ? -applied : applied) / step,
                   !by_plane[i][1].empty()});
  }
  return all;
}

}  // namespace ropecheck
