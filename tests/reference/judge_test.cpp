#include "reference/judge.hpp"

#include <gtest/gtest.h>

#include "harness/cases/inputs.hpp"

namespace ropecheck {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Tensor rounded_copy(const Tensor& exact, DType dtype) {
  Tensor y(dtype, exact.shape());
  for (Index i = 0; i < exact.shape().elements(); ++i) y.set(0, i, exact.at(0, i));
  return y;
}

TEST(Judge, FindsAnErrorPlantedInAnyOneElement) {
  for (const DType dtype : kInputTypes) {
    for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
      const Spec spec{40, 38, 1e4, pairing};
      const Call call{.dtype = dtype, .tokens = 2, .q_heads = 2, .positions = {3, -kPositionLimit}};
      const Bounds bounds(Oracle(spec), parse_precision("strict"), dtype);
      const Tensor x = make_input(spec, call);
      const Tensor y = rounded_copy(bounds.oracle().rotate(x, {call.positions}), dtype);
      ASSERT_TRUE(judge(bounds, x, y, {call.positions}).passed());
      const double error = dtype == DType::f64 ? 0x1p-46 : 128 * unit_roundoff(dtype);
      for (Index i = 0; i < 4 * Index{spec.rotary_dim}; ++i) {
        const Index vector = i / spec.rotary_dim;
        const Index channel = i % spec.rotary_dim;
        Tensor wrong = y;
        wrong.set(vector, channel, y.at(vector, channel) + error);
        const Judgement judgement = judge(bounds, x, wrong, {call.positions});
        ASSERT_FALSE(judgement.passed()) << name(dtype) << " " << i;
        ASSERT_EQ(std::pair(judgement.worst.vector, judgement.worst.channel),
                  std::pair(vector, channel));
      }
    }
  }
}

/// One plane at position 0, with an explicit gain.
Judgement judge_converted(DType dtype, Pair<double> x, Conversion conversion, Pair<double> y,
                          double gain = 1, const char* precision = "framework") {
  const Spec spec{
      .schedule = {.kind = ScheduleKind::listed, .attention_factor = gain, .frequencies = {1}}};
  Tensor input(dtype, {1, 1, 1, 2});
  Tensor output(conversion.dtype, input.shape());
  store_all(dtype, input.data(), std::array{x.first, x.second});
  store_all(conversion.dtype, output.data(), std::array{y.first, y.second});
  const Bounds bounds(Oracle(spec), parse_precision(precision), dtype, {},
                      {std::make_shared<ConversionStep>(conversion)});
  return judge(bounds, input, output, {std::array<Index, 1>{0}});
}

TEST(Judge, AnEightBitOutputMayOverflowOnlyBeyondItsRangeAndKeepsItsSign) {
  EXPECT_TRUE(judge_converted(DType::f32, {250, 0}, {DType::e4m3, 2}, {448, 0}).passed());
  EXPECT_TRUE(judge_converted(DType::f32, {250, 0}, {DType::e4m3, 2}, {kNan, 0}).passed());
  EXPECT_FALSE(judge_converted(DType::f32, {220, 0}, {DType::e4m3, 2}, {kNan, 0}).passed());
  EXPECT_TRUE(judge_converted(DType::f32, {-1e5, 0}, {DType::e5m2}, {-kInfinite, 0}).passed());
  EXPECT_FALSE(judge_converted(DType::f32, {-1e5, 0}, {DType::e5m2}, {kInfinite, 0}).passed());
}

TEST(Judge, XTimesTheScaleMayOverflowBeforeASmallGainShrinksIt) {
  EXPECT_TRUE(
      judge_converted(DType::f16, {-4752, 0}, {DType::e5m2, 15}, {-kInfinite, kNan}, 0.4).passed());
}

TEST(Judge, TheUnderflowOfAnEightBitOutputIsChargedOnce) {
  EXPECT_FALSE(judge_converted(DType::f32, {0x1p-9, 0}, {DType::e4m3}, {0, 0}, 8).passed());
  EXPECT_TRUE(
      judge_converted(DType::f32, {0x1p-7, 0}, {DType::e4m3}, {0, 0}, 1, "fast-math").passed());
  EXPECT_FALSE(
      judge_converted(DType::f32, {0x1p-5, 0}, {DType::e4m3}, {0, 0}, 1, "fast-math").passed());
}

/// Multiplies by a third before the rotation, with the factor and the product in the data's type.
struct ThirdStep : Step {
  void change(Effect& effect) const override {
    effect.broken |= {Invariant::exact_input, Invariant::unrotated_bits};
  }
  void precede(BoundedValues& input, const WorkTypes& types) const override {
    const Rounding each = operation_in(types.data, types.flush);
    for (Index i = 0; i < input.shape.elements(); ++i) {
      input.exact[i] /= 3;
      input.radius[i] = std::fabs(input.exact[i]) * each.then(each).relative;
    }
  }
};

TEST(Judge, AStepBeforeTheRotationMovesTheExactValueAndAddsItsRadius) {
  const Spec spec{10, 8};
  const Call call{.dtype = DType::bf16, .tokens = 256, .positions = index_range(0, 256)};
  const Tensor x = make_input(spec, call);
  const Oracle oracle(spec);
  const Bounds bounds(oracle, parse_precision("strict"), call.dtype, {},
                      {std::make_shared<ThirdStep>()});
  // Each element is as far from its third as the radius allows, times `excess`, to either side.
  const auto ratio_with = [&](double excess) {
    Tensor input(DType::f64, x.shape());
    for (Index i = 0; i < x.shape().elements(); ++i)
      input.set(0, i, x.at(0, i) / 3 * (1 + (mix(i, 0) % 2 == 0 ? excess : -excess) * 0x1p-7));
    const Tensor exact = oracle.rotate(input, call.positions);
    Tensor y(call.dtype, x.shape());
    for (Index i = 0; i < x.shape().elements(); ++i) y.set(0, i, exact.at(0, i));
    return judge(bounds, x, y, {call.positions}).worst_ratio;
  };
  EXPECT_LE(ratio_with(1), 1);
  EXPECT_GT(ratio_with(1), 0.5);
  EXPECT_GT(ratio_with(2), 1);
}

TEST(Judge, TheRadiusOfAnInputTurnsWithIt) {
  const Rotor<double> flawless{{0.6, -0.8}, 0, 0, 0, 0, 0};
  const Pair<double> bound = enclose<double>(flawless, {5, 7}, {1, 10}).bound;
  EXPECT_DOUBLE_EQ(bound.first, 0.6 + 8);
  EXPECT_DOUBLE_EQ(bound.second, 0.8 + 6);
}

/// One head of two interleaved planes.
Judgement judge_head(DType dtype, const std::vector<double>& x, const std::vector<double>& y,
                     Index position = 0, const char* precision = "f32") {
  const Spec spec{4, 4, 1e4, Pairing::interleaved};
  const auto tensor = [&](const std::vector<double>& values) {
    return make_input(spec, {.dtype = dtype, .data = {Pattern::given, 0, values}});
  };
  return judge({Oracle(spec), parse_precision(precision), dtype}, tensor(x), tensor(y),
               {std::array{position}});
}

TEST(Judge, TheEdgeOfTheBoundIsExact) {
  // At position 0 the bound on 1 is 6u, which is 3 ULPs.
  EXPECT_TRUE(judge_head(DType::f32, {1, 0, 0, 0}, {1 + 3 * 0x1p-23, 0, 0, 0}).passed());
  EXPECT_FALSE(judge_head(DType::f32, {1, 0, 0, 0}, {1 + 4 * 0x1p-23, 0, 0, 0}).passed());
}

TEST(Judge, TheSignOfARotatedZeroIsFree) {
  EXPECT_EQ(judge_head(DType::f32, {-0.0, 0, 0, 0}, {0, -0.0, 0, 0}).worst_ratio, 0);
}

TEST(Judge, ANonFiniteResultNeedsAReason) {
  for (const DType dtype : kInputTypes) {
    EXPECT_EQ(judge_head(dtype, {1, 2, 3, 4}, {1, 2, kNan, 4}).worst_ratio, kInfinite);
    EXPECT_EQ(judge_head(dtype, {1, 2, 3, 4}, {1, kInfinite, 3, 4}).worst_ratio, kInfinite);
  }
}

TEST(Judge, ANanMaySpreadInItsHeadButNotVanish) {
  const Judgement spread = judge_head(DType::f32, {kNan, 2, 3, 4}, {kNan, kNan, kNan, 4});
  EXPECT_TRUE(spread.passed());
  EXPECT_EQ(spread.unverified, 3);
  EXPECT_FALSE(judge_head(DType::f32, {kNan, 2, 3, 4}, {kNan, kNan, 3, 5}).passed());
  EXPECT_FALSE(judge_head(DType::f32, {kInfinite, 2, 3, 4}, {0, 2, 3, 4}).passed());
}

TEST(Judge, AnF64BeyondF32ArithmeticCountsAsAnInfinity) {
  EXPECT_TRUE(judge_head(DType::f64, {1e200, 0, 3, 4}, {kInfinite, kNan, kNan, kNan}).passed());
  EXPECT_FALSE(
      judge_head(DType::f64, {1e200, 0, 3, 4}, {kInfinite, kNan, 3, 4}, 0, "f64").passed());
}

TEST(Judge, OverflowMayGiveInfinityOrSaturateButNotWrap) {
  // At position 1, (60000, 60000) turns into (-18070.1, 82906.4).
  const auto with_y1 = [](double y1) {
    return judge_head(DType::f16, {60000, 60000, 0, 0}, {-18070, y1, 0, 0}, 1);
  };
  EXPECT_TRUE(with_y1(kInfinite).passed());
  EXPECT_EQ(with_y1(kInfinite).unverified, 1);
  EXPECT_TRUE(with_y1(65504).passed());
  EXPECT_FALSE(with_y1(-65504).passed());
  EXPECT_FALSE(with_y1(17370).passed());
}

TEST(Judge, SubnormalsMustSurviveUnlessFlushingIsDeclared) {
  EXPECT_FALSE(judge_head(DType::f32, {0x1p-130, 0, 0, 0}, {0, 0, 0, 0}).passed());
  EXPECT_TRUE(
      judge_head(DType::f32, {0x1p-130, 0, 0, 0}, {0, 0, 0, 0}, 0, "f32,flush=true").passed());
  EXPECT_FALSE(judge_head(DType::f64, {0x1p-1060, 0, 0, 0}, {0, 0, 0, 0}, 0, "f64").passed());
}

}  // namespace
}  // namespace ropecheck
