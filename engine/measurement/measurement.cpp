#include "engine/measurement/measurement.hpp"

#include <fmt/format.h>

#include <complex>

#include "harness/cases/admission.hpp"
#include "harness/cases/limits.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"
#include "properties/support/lone_rotation.hpp"

namespace ropecheck {
namespace {

using Phasors = std::vector<std::complex<double>>;

constexpr int kAllAxes = -1;
constexpr Index kLadderFactor = 4;
/// A cache is sent every token before the one that is measured, and a table every row.
constexpr Index kFarthestByToken = 4096;
constexpr Index kFarthest = 65536;

class Prober {
 public:
  Prober(Target& target, const Conditions& conditions, const Spec& asked, DType dtype)
      : session_(target, conditions, asked), asked_(asked), dtype_(dtype) {}

  /// For each head of `x`, what the kernel writes at this position. With an axis, the others stay
  /// at `origin`.
  Tensor at(Index position, const Tensor& x, int axis = kAllAxes, Index origin = 0) {
    const Declaration& d = session_.declaration();
    const Index count = x.shape().heads;
    const Index start = kind_of(d).row_start(position);
    const Index token = position - start;
    Call call = within_limits(
        d, {.dtype = dtype_, .batch = count, .tokens = token + 1, .k_heads = d.takes_k() ? 1 : 0});
    call.positions = consecutive_positions(call.batch * asked_.axis_count(), call.tokens, start);
    for (Index i = 0; i < std::ssize(call.positions) && axis != kAllAxes; ++i)
      if (i / (call.batch * call.tokens) != axis) call.positions[i] = origin;
    if (call.tokens <= token) throw Unmeasurable{"its max_tokens is too low"};
    Tensor sent(dtype_, call.shape(asked_));
    const Index heads = sent.shape().heads;
    for (Index i = 0; i < call.batch; ++i)
      std::copy(x.data(i), x.data(i + 1), sent.data((i * call.tokens + token) * heads));
    const Tensor q = session_.run(call, sent).q;
    session_.close();
    Tensor rows = to_output_order(asked_, take(q, Dimension::tokens, std::array{token}));
    if (call.batch == count) return rows;
    return concatenate(rows,
                       at(position, take(x, Dimension::heads, index_range(call.batch, count))),
                       Dimension::batch);
  }

  /// The channels that feed each other show the pairing and the rotated window.
  Spec arrangement(Index position) {
    const int size = asked_.head_dim;
    Tensor basis(dtype_, {1, 1, size, size});
    for (int channel = 0; channel < size; ++channel) basis.set(channel, channel, 1);
    const Tensor matrix = at(position, basis);
    // Planes that stand still look like channels that pass through, so the asked spec goes first.
    if (allows(asked_, matrix, true)) return asked_;
    Spec spec = asked_;
    for (spec.rotary_dim = 2; spec.rotary_dim <= size; spec.rotary_dim += 2) {
      for (const Pairing pairing : all_values<Pairing>()) {
        for (const Window window : all_values<Window>()) {
          spec.pairing = pairing;
          spec.window = window;
          if ((!rule_of(pairing).needs_equal_blocks || rule_of(spec.axes).has_equal_blocks) &&
              allows(spec, matrix, false))
            return spec;
        }
      }
    }
    throw Unmeasurable{"its channels mix in no known pairing"};
  }

  /// What each plane makes of (1, 0).
  Phasors phasors(const Spec& spec, Index position, int axis = kAllAxes, Index origin = 0) {
    const int begin = spec.rotated().begin;
    Tensor x(dtype_, {1, 1, 1, spec.head_dim});
    for (int i = 0; i < spec.planes(); ++i)
      x.set(0, begin + channels_of(spec.pairing, spec.planes(), i).first, 1);
    const Tensor y = at(position, x, axis, origin);
    const Call call{.dtype = dtype_};
    const double length =
        normed_input({session_.declaration(), asked_, call}, Product::q, x, DType::f64)
            .at(0, begin);
    Phasors result;
    for (int i = 0; i < spec.planes(); ++i) {
      const Pair<int> output = channels_of(output_pairing(spec.pairing), spec.planes(), i);
      result.emplace_back(y.at(0, begin + output.first) / length,
                          y.at(0, begin + output.second) / length);
    }
    return result;
  }

 private:
  static bool allows(const Spec& spec, const Tensor& matrix, bool first_plane_turns) {
    std::vector<Pair<int>> reach(spec.head_dim);
    for (int channel = 0; channel < spec.head_dim; ++channel) reach[channel] = {channel, channel};
    const int begin = spec.rotated().begin;
    for (int i = 0; i < spec.planes(); ++i) {
      const Pair<int> input = channels_of(spec.pairing, spec.planes(), i);
      const Pair<int> output = channels_of(output_pairing(spec.pairing), spec.planes(), i);
      reach[begin + input.first] =
          reach[begin + input.second] = {begin + output.first, begin + output.second};
      if (i == 0 && first_plane_turns && matrix.at(begin + input.first, begin + output.second) == 0)
        return false;
    }
    for (int from = 0; from < spec.head_dim; ++from) {
      for (int to = 0; to < spec.head_dim; ++to) {
        if (matrix.at(from, to) != 0 && to != reach[from].first && to != reach[from].second)
          return false;
      }
    }
    return true;
  }

  Session session_;
  const Spec& asked_;
  DType dtype_;
};

/// Each distance refines the frequencies, which the one before has fixed to within a turn.
void climb(Prober& prober, Index start, Index reach, const Phasors& origin, Measurement& m) {
  m.frequencies.assign(origin.size(), 0);
  for (Index distance = 1; distance <= reach; distance *= kLadderFactor) {
    const Phasors moved = prober.phasors(m.spec, start + distance);
    std::vector<double> refined = m.frequencies;
    for (std::size_t i = 0; i < origin.size(); ++i) {
      const auto steps = static_cast<double>(distance);
      const std::complex<double> surprise =
          moved[i] / origin[i] * std::polar(1.0, -refined[i] * steps);
      const double allowed = 0.01 + m.tolerance * (8 + std::fabs(refined[i]) * steps / 256);
      if (!std::isfinite(std::abs(surprise)) && distance == 1)
        throw Unmeasurable{"it turns (1, 0) into zero, NaN or Inf"};
      if (distance > 1 && !(std::abs(surprise - 1.0) <= allowed)) {
        m.changes_at = start + distance;
        return;
      }
      refined[i] += std::arg(surprise) / steps;
    }
    m.frequencies = refined;
  }
}

/// The whole number that explains the planes' angles at the start, or 0.
Index offset_of(const Phasors& origin, Index start, const Measurement& m) {
  for (std::size_t i = 0; i < origin.size(); ++i) {
    const double offset =
        std::round(std::arg(origin[i]) / m.frequencies[i]) - static_cast<double>(start);
    bool explains = std::fabs(offset) <= kFarthest;
    for (std::size_t j = 0; j < origin.size() && explains; ++j) {
      explains =
          std::fabs(std::arg(
              origin[j] *
              std::polar(1.0, -m.frequencies[j] * (offset + static_cast<double>(start))))) < 0.02;
    }
    if (explains) return static_cast<Index>(offset);
  }
  return 0;
}

/// For each plane, the axis whose position moves it most. kAllAxes for one that none moves.
std::vector<int> axes_followed(Prober& prober, const Spec& spec, Index start, Index reach,
                               const Phasors& origin) {
  std::vector<int> followed(origin.size(), kAllAxes);
  std::vector<double> most(origin.size());
  for (int axis = 0; axis < spec.axis_count(); ++axis) {
    for (const Index distance : {Index{1}, reach}) {
      const Phasors moved = prober.phasors(spec, start + distance, axis, start);
      for (std::size_t i = 0; i < origin.size(); ++i) {
        const double motion = std::abs(moved[i] - origin[i]);
        if (motion > most[i]) std::tie(most[i], followed[i]) = std::pair(motion, axis);
      }
    }
  }
  return followed;
}

/// The specs under which its planes follow these axes, the nearest to the asked one first.
std::vector<Spec> with_axes(const Spec& asked, const std::vector<int>& followed) {
  std::vector<int> map = followed;
  std::ranges::replace(map, kAllAxes, asked.axis_count() - 1);
  std::vector<Spec> candidates{asked};
  std::vector<Axes> kinds{asked.axes};
  std::ranges::copy(all_values<Axes>(), std::back_inserter(kinds));
  for (const Axes axes : kinds)
    share_planes(candidates.emplace_back(asked), axes, map, asked.axis_count());
  std::erase_if(candidates, [&](const Spec& spec) {
    try {
      return spec.axis_count() != asked.axis_count() ||
             !std::ranges::equal(followed, lower(spec)->planes, [](int axis, const Plane& plane) {
               return axis == kAllAxes || axis == plane.axis;
             });
    } catch (const InputError&) {
      return true;
    }
  });
  if (candidates.empty())
    throw Unmeasurable{fmt::format("its planes follow axes {}, which is no known arrangement",
                                   fmt::join(followed, " "))};
  return candidates;
}

/// Arrangements that share the planes alike may differ in their frequencies.
Measurement with_best_fit(const Measurement& measured, const std::vector<Spec>& arrangements) {
  std::vector<Measurement> fits;
  for (const Spec& spec : arrangements) {
    Measurement& m = fits.emplace_back(measured);
    m.spec = spec;
    fit_schedule(m);
    if (m.spec.schedule.kind != ScheduleKind::listed || m.spec.schedule == m.asked.schedule)
      return m;
  }
  const auto valid = std::ranges::find_if(
      fits, [](const Measurement& m) { return rule_of(m.spec.axes).takes_schedules; });
  return valid != fits.end() ? *valid : fits.front();
}

Measurement probe(Target& target, const Conditions& conditions, const Spec& asked, DType dtype) {
  const Declaration& declaration = target.declaration();
  const Index highest = highest_position(declaration, asked) - declaration.token_multiple + 1;
  if (highest <= declaration.min_position) throw Unmeasurable{"it takes too few positions"};
  const Index start = std::clamp<Index>(0, declaration.min_position, highest - 1);
  Index farthest = indexes_by_position(declaration.angles) ? kFarthestByToken : kFarthest;
  if (!offers(declaration, Ability::any_positions) ||
      declaration.position_form == PositionForm::implied)
    farthest = allowed_tokens(declaration, kFarthestByToken + 1) - 1;
  Prober prober(target, conditions, asked, dtype);
  Measurement m{.asked = asked,
                .spec = prober.arrangement(std::min(start + 3, highest)),
                .tolerance = std::max(4 * unit_roundoff(dtype), 2e-5)};
  const Phasors origin = prober.phasors(m.spec, start);
  const Index reach = std::min(farthest, highest - start);
  climb(prober, start, reach, origin, m);
  m.offset = offset_of(origin, start, m);
  m.gain = std::abs(origin.back());
  if (declaration.gain == GainPlace::elsewhere) m.gain *= static_cast<double>(lower(asked)->gain);
  m.spec.sign = m.frequencies.front() < 0 ? Sign::reversed : Sign::forward;
  for (double& frequency : m.frequencies)
    frequency = m.spec.sign == Sign::reversed ? -frequency + 0.0 : frequency;
  if (asked.axis_count() == 1) return with_best_fit(m, {m.spec});
  return with_best_fit(m, with_axes(m.spec, axes_followed(prober, m.spec, start, reach, origin)));
}

}  // namespace

Objection why_unmeasurable(const Declaration& d, const Spec& asked, DType dtype) {
  if (Objection reason = kind_of(d).why_not(Ability::further_calls)) return reason;
  if (d.has_grid()) return "it takes its positions from a grid";
  if (!can_preserve(d, dtype, {Invariant::dtype})) return "it gives no output of its input's type";
  return why_no_lone_rotation({d, asked, {.dtype = dtype}}, Product::q);
}

Measurement measure(Target& target, const Conditions& conditions, const Spec& asked, DType dtype) {
  if (const Objection reason = why_unmeasurable(target.declaration(), asked, dtype))
    throw Unmeasurable{*reason};
  std::string problem;
  try {
    return probe(target, conditions, asked, dtype);
  } catch (const Violation& violation) {
    problem = violation.failure.detail.substr(0, violation.failure.detail.find('\n'));
  } catch (const Declined& declined) {
    problem = fmt::format("it declined ({})", declined.reason);
  }
  target.destroy(conditions.timeout);
  throw Unmeasurable{problem};
}

}  // namespace ropecheck
