#include "properties/support/expect.hpp"

#include <fmt/core.h>

#include "harness/features/feature.hpp"
#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

void note_ratio(Session& session, double ratio) {
  session.coverage().worst_ratio = std::max(session.coverage().worst_ratio, ratio);
}

/// Says whether heads with these exclusions can be compared, and counts them accordingly.
bool comparable(Session& session, std::initializer_list<Exclusion> exclusions) {
  if (std::ranges::count(exclusions, Exclusion::unrelated) > 0) return false;
  const bool in_range = std::ranges::count(exclusions, Exclusion::range) == 0;
  (in_range ? session.coverage().compared : session.coverage().unverified) +=
      session.spec().rotary_dim;
  return in_range;
}

bool same_head(const Tensor& a, const Tensor& b, Index vector) {
  return a.dtype() == b.dtype() &&
         std::memcmp(a.data(vector), b.data(vector), a.shape().channels * size_of(a.dtype())) == 0;
}

/// "q[0,1,2,3]" or "k[...]" where the heads are those of a call with both, and else "y[...]".
std::string element_text(const Call& call, Shape shape, Index vector, Index channel) {
  if (call.k_heads == 0) return "y" + index_text(shape, vector, channel);
  const Index token = vector / shape.heads;
  const Index head = vector % shape.heads;
  const bool is_k = head >= call.q_heads;
  return (is_k ? "k" : "q") +
         index_text(shape, token * shape.heads + head - (is_k ? call.q_heads : 0), channel);
}

std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected,
                                            Channels channels, std::string_view tensor) {
  const Shape shape = actual.shape();
  const Index bytes = Index{channels.end - channels.begin} * size_of(actual.dtype());
  for (Index vector = 0; vector < shape.vectors() && bytes > 0; ++vector) {
    if (actual.dtype() == expected.dtype() &&
        std::memcmp(actual.data(vector, channels.begin), expected.data(vector, channels.begin),
                    bytes) == 0)
      continue;
    for (Index channel = channels.begin; channel < channels.end; ++channel) {
      if (same_bits(actual.at(vector, channel), expected.at(vector, channel))) continue;
      return fmt::format("{}{} = {}, expected {}", tensor, index_text(shape, vector, channel),
                         actual.at(vector, channel), expected.at(vector, channel));
    }
  }
  return std::nullopt;
}

void expect_within(Session& session, const Bounds& bounds, const Call& call, const Tensor& x,
                   const Tensor& y, std::string_view claim) {
  const Judgement judgement = judge(bounds, x, y, judged_call(call));
  session.coverage().compared +=
      x.shape().vectors() * (bounds.keeps(Invariant::unrotated_bits) ? session.spec().rotary_dim
                                                                     : session.spec().head_dim) -
      judgement.unverified;
  session.coverage().unverified += judgement.unverified;
  const bool sized = std::isfinite(judgement.worst_ratio);
  if (sized) note_ratio(session, judgement.worst_ratio);
  if (judgement.passed()) return;
  const JudgedElement& worst = judgement.worst;
  const Index channel = channel_under(session.spec(), worst.channel, bounds.effect().writes);
  throw Violation{{sized ? FailureKind::value : FailureKind::nonfinite, std::string(claim),
                   fmt::format("at {}, {} = {}", position_text(bounds.form(), worst),
                               element_text(call, x.shape(), worst.vector, channel),
                               comparison_text(worst.actual, "exact", worst.exact, worst.bound,
                                               judgement.worst_ratio)),
                   sized ? judgement.worst_ratio : 0}};
}

template <class Real>
[[gnu::always_inline]] inline void add_agreement(WorstComparison& worst, Index vector,
                                                 const std::array<BoundedPlanes<Real>, 2>& both) {
  for (const bool is_second : {false, true}) {
    worst.add_head(
        vector, both[0].count(), [ a = both[0].head(), b = both[1].head(),
                                   is_second ](int plane) __attribute__((always_inline)) {
          const auto u = a[plane];
          const auto v = b[plane];
          return WorstComparison::Numbers<Real>{
              is_second ? u.value.second : u.value.first,
              is_second ? v.value.second : v.value.first,
              chord(u.drift + v.drift) * (v.longest < u.longest ? v.longest : u.longest) + u.noise +
                  v.noise};
        });
  }
}

/// The score of the first two against that of the last two.
template <class Real>
[[gnu::always_inline]] inline void add_scores(WorstComparison& worst, Index vector,
                                              const std::array<BoundedPlanes<Real>, 4>& all) {
  const std::array heads{all[0].head(), all[1].head(), all[2].head(), all[3].head()};
  worst.add_head(
      vector, all[0].count(), [heads](int plane) __attribute__((always_inline)) {
        const auto left = inner_product(heads[0][plane], heads[1][plane]);
        const auto right = inner_product(heads[2][plane], heads[3][plane]);
        return WorstComparison::Numbers<Real>{left.value, right.value, left.radius + right.radius};
      });
}

}  // namespace

ROPECHECK_CLONES void add_narrow_agreement(WorstComparison& worst, Index vector,
                                           const std::array<BoundedPlanes<double>, 2>& both) {
  add_agreement(worst, vector, both);
}

ROPECHECK_CLONES void add_narrow_scores(WorstComparison& worst, Index vector,
                                        const std::array<BoundedPlanes<double>, 4>& all) {
  add_scores(worst, vector, all);
}

void WorstComparison::keep(const Numbers<long double>& numbers, Place place) {
  ratio_ = static_cast<double>(
      std::min<long double>(std::fabs(numbers.actual - numbers.expected) / numbers.allowed,
                            std::numeric_limits<double>::max()));
  worst_ = numbers;
  place_ = place;
}

void WorstComparison::settle(Session& session, Shape shape, std::string_view quantity,
                             std::string_view claim) const {
  const double ratio = ratio_;
  note_ratio(session, ratio);
  if (ratio <= 1) return;
  const Index token = place_.vector / shape.heads;
  throw Violation{
      {FailureKind::value, std::string(claim),
       fmt::format(
           "row {}, token {}, head {}, plane {}: {}{} is {}", token / shape.tokens,
           token % shape.tokens, place_.vector % shape.heads, place_.plane, quantity,
           session.oracle().has_gain() ? ", with the gain divided out," : "",
           comparison_text(worst_.actual, "expected", worst_.expected, worst_.allowed, ratio)),
       ratio}};
}

void expect_exact(Session& session, const Call& call, const Tensor& x, const Tensor& y,
                  std::string_view claim) {
  session.expectations().follow_spacing_of(call);
  Steps steps = steps_of(session.declaration(), call, Side::query);
  if (steps.empty()) return expect_within(session, session.bounds(x.dtype()), call, x, y, claim);
  expect_within(session, session.bounds_after(std::move(steps), x.dtype()), call, x, y, claim);
}

void expect_agreement(Session& session, const BoundedTensor& a, const BoundedTensor& b,
                      std::string_view claim) {
  const Bounds& bounds = session.bounds(a.dtype());
  WorstComparison worst;
  in_wider_type(a.dtype(), [&]<class Real>(Real) {
    std::array<BoundedPlanes<Real>, 2> both{{{bounds, a}, {bounds, b}}};
    for (Index vector = 0; vector < a.shape().vectors(); ++vector) {
      const RotationHistory one = a.history(vector);
      const RotationHistory other = b.history(vector);
      if (!comparable(session, {one.exclusion, other.exclusion})) continue;
      if (one.has_gain_of(other) && same_head(a.values(), b.values(), vector)) continue;
      for (BoundedPlanes<Real>& planes : both) planes.read(vector);
      if constexpr (std::is_same_v<Real, double>) {
        add_narrow_agreement(worst, vector, both);
      } else {
        add_agreement(worst, vector, both);
      }
    }
  });
  worst.settle(session, a.shape(), "an element", claim);
}

void expect_same(Session& session, const BoundedTensor& a, const BoundedTensor& b,
                 std::string_view claim) {
  expect_agreement(session, a, b, claim);
  expect_bits(session.coverage(), a.values(), b.values(), session.spec().unrotated(), "y", claim);
  if (a.shape().elements() == 0 || !a.is_related() || !b.is_related()) return;
  count_bit_difference(session, a.values(), b.values(), "y", claim);
}

void count_bit_difference(Session& session, const Tensor& a, const Tensor& b,
                          std::string_view tensor, std::string_view claim) {
  const std::optional<std::string> difference =
      first_difference(a, b, {0, session.spec().head_dim}, tensor);
  ++(difference ? session.coverage().bit_different : session.coverage().bit_identical);
  if (difference && session.demands().bitwise) {
    throw Violation{{FailureKind::bits, fmt::format("{}, bit for bit", claim), *difference}};
  }
}

void expect_bits(Coverage& coverage, const Tensor& actual, const Tensor& expected,
                 Channels channels, std::string_view tensor, std::string_view claim) {
  coverage.compared += actual.shape().vectors() * (channels.end - channels.begin);
  if (auto difference = first_difference(actual, expected, channels, tensor)) {
    throw Violation{{FailureKind::bits, std::string(claim), *difference}};
  }
}

void expect_equal_scores(Session& session, Scores a, Scores b, std::string_view claim) {
  const Bounds& bounds = session.bounds(a.q.dtype());
  WorstComparison worst;
  in_wider_type(a.q.dtype(), [&]<class Real>(Real) {
    std::array<BoundedPlanes<Real>, 4> all{
        {{bounds, a.q}, {bounds, a.k}, {bounds, b.q}, {bounds, b.k}}};
    for (Index vector = 0; vector < a.q.shape().vectors(); ++vector) {
      if (!comparable(session, {a.q.exclusion(vector), a.k.exclusion(vector), b.q.exclusion(vector),
                                b.k.exclusion(vector)}))
        continue;
      for (BoundedPlanes<Real>& planes : all) planes.read(vector);
      if constexpr (std::is_same_v<Real, double>) {
        add_narrow_scores(worst, vector, all);
      } else {
        add_scores(worst, vector, all);
      }
    }
  });
  worst.settle(session, a.q.shape(), "the score", claim);
}

void expect_scores_against_last(Session& session, const BoundedTensor& x, const BoundedTensor& y,
                                std::span<const Index> positions) {
  const Index tokens = x.shape().tokens;
  std::vector<Index> distances(positions.begin(), positions.end());
  for (Index i = 0; i < std::ssize(distances); ++i) {
    distances[i] -= positions[i - i % tokens + tokens - 1];
  }
  const std::vector<Index> last(tokens, tokens - 1);
  const BoundedTensor predicted = rotate_exactly(session.oracle(), heads_reversed(x), distances);
  expect_equal_scores(session, {y.take(Dimension::tokens, last), heads_reversed(y)},
                      {x.take(Dimension::tokens, last), predicted},
                      "the last query scores each key as their distance predicts");
}

}  // namespace ropecheck
