// The comparisons that properties are made of. Each counts what it compared, and throws Violation
// with `claim` and the worst element if the claim is false.
#pragma once

#include <string_view>

#include "harness/cases/inputs.hpp"
#include "harness/session.hpp"
#include "properties/support/bounded_planes.hpp"

namespace ropecheck {

/// Every rotated element of `y` is within its bound of the exact rotation of `x`.
void expect_exact(Session& session, const Call& call, const Tensor& x, const Tensor& y,
                  std::string_view claim);

/// The rotated channels of both enclose the same exact values.
void expect_agreement(Session& session, const BoundedTensor& a, const BoundedTensor& b,
                      std::string_view claim);

/// Two results of the same rotation agree within their bounds, and could be equal bit for bit.
/// Whether they are is counted, or required. Their unrotated channels must be equal.
void expect_same(Session& session, const BoundedTensor& a, const BoundedTensor& b,
                 std::string_view claim);

/// `actual` has the bits of `expected` in these channels. `tensor` names them in the message.
void expect_bits(Coverage& coverage, const Tensor& actual, const Tensor& expected,
                 Channels channels, std::string_view tensor, std::string_view claim);

/// Counts whether two results have the same bits, or requires it.
void count_bit_difference(Session& session, const Tensor& a, const Tensor& b,
                          std::string_view tensor, std::string_view claim);

/// The inner products of q and k, plane by plane. An attention score is their sum over a head.
struct Scores {
  const BoundedTensor& q;
  const BoundedTensor& k;
};

template <class Real>
struct BoundedScore {
  Real value;
  Real radius;
};

/// The longest chord that an arc of `drift` radians has on the unit circle.
[[gnu::always_inline]] inline double chord(double drift) { return drift < 2 ? drift : 2; }

template <class Real>
[[gnu::always_inline]] inline BoundedScore<Real> inner_product(const BoundedPlane<Real>& a,
                                                               const BoundedPlane<Real>& b) {
  return {a.value.first * b.value.first + a.value.second * b.value.second,
          a.longest * b.longest * chord(a.drift + b.drift) + a.longest * b.noise +
              b.longest * a.noise + a.noise * b.noise};
}

void expect_equal_scores(Session& session, Scores a, Scores b, std::string_view claim);

/// `y` is `x` rotated. The last token of each row, as a query, scores each of the row's tokens as
/// their distance predicts.
void expect_scores_against_last(Session& session, const BoundedTensor& x, const BoundedTensor& y,
                                std::span<const Index> positions);

/// Keeps the worst of many comparisons of two numbers.
class WorstComparison {
 public:
  struct Place {
    Index vector = 0;
    int plane = 0;
  };

  template <class Real>
  struct Numbers {
    Real actual;
    Real expected;
    Real allowed;
  };

  /// `numbers_of(plane)` gives Numbers. Few heads hold a new worst, so a vectorised pass looks
  /// first.
  [[gnu::always_inline]] void add_head(Index vector, int planes, const auto& numbers_of) {
    const auto is_worse = [&](const auto& numbers) __attribute__((always_inline)) {
      return std::fabs(numbers.actual - numbers.expected) > ratio_ * numbers.allowed;
    };
    std::int64_t worse = 0;
    for (int plane = 0; plane < planes; ++plane) worse |= is_worse(numbers_of(plane)) ? 1 : 0;
    for (int plane = 0; plane < planes && worse != 0; ++plane) {
      const auto numbers = numbers_of(plane);
      if (is_worse(numbers))
        keep({numbers.actual, numbers.expected, numbers.allowed}, {vector, plane});
    }
  }

  /// `quantity` is what the numbers are, such as "the length".
  void settle(Session& session, Shape shape, std::string_view quantity,
              std::string_view claim) const;

 private:
  void keep(const Numbers<long double>& numbers, Place place);

  double ratio_ = 0;
  Numbers<long double> worst_{};
  Place place_;
};

/// Measures the frequency in each far call that the session has doubts of, and holds the call to
/// it.
void expect_steady_frequencies(Session& session);

/// Runs the case's appends, truncations and shifts on one cache, and after each append judges all
/// that the cache returns against a model that keeps the unrotated keys.
void check_cache_script(Session& session, const Case& c);

/// Runs the script three times: on a new cache, on that one after it is emptied, and on another.
void check_cache_reuse(Session& session, const Case& c);

}  // namespace ropecheck
