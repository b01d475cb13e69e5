#include <complex>

#include "engine/accuracy/derived.hpp"
#include "engine/accuracy/meter.hpp"
#include "engine/accuracy/probes.hpp"
#include "engine/accuracy/survey.hpp"
#include "engine/gate/regressions.hpp"
#include "harness/cases/inputs.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

Accuracy survey_of(const std::string& name, const Spec& spec, SurveyOptions options) {
  std::vector<NamedTarget> targets;
  targets.push_back({name, in_this_process(name)});
  options.model = Model{.layers = {{"default", spec}}};
  if (options.budget == 0) options.budget = 0.03;
  return survey(targets, options);
}

Series only_series(const std::string& name, const Spec& spec, const SurveyOptions& options) {
  return survey_of(name, spec, options).layers.at(0).series.at(0);
}

TEST(Sweep, ItsTurnsAreWithinHalfOfTheOraclesAllowance) {
  const Oracle exact({40, 40, 5e5}, 0, Authority::multiprecision);
  TurnBlocks<double> turns(exact.form());
  for (const Index position : {0L, 63L, 64L, 131071L, 16777215L, 2147483647L}) {
    for (int plane = 0; plane < 20; ++plane) {
      const TurnBlock<double>& block = turns.at(position)[plane / kLanes];
      const auto turn = exact.turn<long double>(plane, position);
      EXPECT_LE(std::fabs(block.cos[plane % kLanes] - turn.cos), kOracleError<double> / 2);
      EXPECT_LE(std::fabs(block.sin[plane % kLanes] - turn.sin), kOracleError<double> / 2);
    }
  }
}

TEST(Sweep, ItsFiguresAreThoseOfAPlainComputation) {
  const Spec spec{44, 36, 1e4, Pairing::interleaved};
  constexpr Index kTokens = 200;
  const auto target = in_this_process("plain:framework");
  Declaration declaration = target->declaration();
  declaration.spec = spec;
  Session session(*target, {}, spec);
  const Call call = probe_call(declaration, DType::bf16, index_range(0, kTokens));
  const Tensor x = take(Probes(spec, DType::bf16, 256, 7).at(lower(spec), 0), Dimension::tokens,
                        index_range(0, kTokens));
  const Tensor y = rotate_probes(session, call, x).rotated();
  session.close();
  const Tensor exact = session.oracle().rotate(x, call.positions);

  Errors plain;
  std::optional<Index> first_over;
  for (Index vector = 0; vector < x.shape().vectors(); ++vector) {
    for (int channel = 0; channel < spec.rotary_dim; channel += 2) {
      const std::complex got(y.at(vector, channel), y.at(vector, channel + 1));
      const std::complex want(exact.at(vector, channel), exact.at(vector, channel + 1));
      const double error = std::abs(got - want) / std::abs(want);
      if (error > plain.peak)
        plain.peak = error, plain.peak_position = vector / kProbeHeads,
        plain.peak_plane = channel / 2;
      if (error > 0.007 && !first_over) first_over = vector / kProbeHeads;
      plain.rms += error * error / (kTokens * kProbeHeads * 18);
      if (vector % kProbeHeads != 0) continue;
      plain.angle = std::max(plain.angle, std::fabs(std::arg(got / want)));
      plain.gain = std::max(plain.gain, std::fabs(std::abs(got) - 1));
    }
  }
  const auto dot = [&](const Tensor& t, Index a, Index b) {
    double sum = 0;
    for (int channel = 0; channel < spec.rotary_dim; ++channel)
      sum += t.at(a, channel) * t.at(b, channel);
    return sum;
  };
  for (Index q = 2; q < x.shape().vectors(); q += kProbeHeads) {
    for (const Index k : {Index{3}, std::max<Index>(q - 3, 3)})
      plain.score = std::max(plain.score, std::fabs(dot(y, q, k) - dot(exact, q, k)) /
                                              std::sqrt(dot(exact, q, q) * dot(exact, k, k)));
  }

  const Measured measured =
      *only_series("plain:framework", spec,
                   {.context = kTokens, .dtypes = {DType::bf16}, .budget = 0.007, .seed = 7})
           .measured;
  const Errors& errors = measured.exhaustive;
  EXPECT_EQ(errors.positions, kTokens);
  EXPECT_NEAR(errors.peak, plain.peak, 1e-12);
  EXPECT_EQ(errors.peak_position, plain.peak_position);
  EXPECT_EQ(errors.peak_plane, plain.peak_plane);
  EXPECT_NEAR(errors.rms, std::sqrt(plain.rms), 1e-12);
  EXPECT_NEAR(errors.angle, plain.angle, 1e-12);
  EXPECT_NEAR(errors.gain, plain.gain, 1e-12);
  EXPECT_NEAR(errors.score, plain.score, 1e-12);
  EXPECT_EQ(measured.safe_context, first_over.value());
}

TEST(Sweep, OneRoundingIsHalfAnUlpUnlessTheElementCancels) {
  const Errors errors =
      only_series("cpu", {64, 64}, {.context = 1024, .dtypes = {DType::f32}}).measured->exhaustive;
  EXPECT_LT(errors.ulps, 3);
  EXPECT_GT(errors.own_ulps, 1e6);
  const Errors narrow =
      only_series("cpu", {64, 64}, {.context = 1024, .dtypes = {DType::bf16}}).measured->exhaustive;
  EXPECT_NEAR(narrow.ulps, 0.5, 0.001);
}

TEST(Sweep, ScoresDriftUnderAShiftOnlyWhereAnglesDo) {
  const auto drift = [](const std::string& name) {
    return only_series(name, {16, 16}, {.context = 65536, .dtypes = {DType::f32}})
        .measured->exhaustive.drift;
  };
  EXPECT_LT(drift("cpu"), 1e-6);
  EXPECT_GT(drift("plain:framework"), 1e-5);
}

TEST(Sweep, FindsAFaultAtOnePositionOfAMillion) {
  const Accuracy accuracy =
      survey_of("fault:narrow-position", {4, 4}, {.context = 1 << 20, .dtypes = {DType::f32}});
  const Measured& measured = accuracy.layers[0].series[0].measured.value();
  EXPECT_EQ(accuracy.verdict, Verdict::failed);
  EXPECT_EQ(measured.exhaustive.positions, 1 << 20);
  EXPECT_EQ(measured.safe_context, 77777);
  Reproducer found = measured.finding.value().reproducer;
  EXPECT_EQ(found.failing.calls[0].positions, std::vector<Index>{77777});
  EXPECT_TRUE(replay(*in_this_process("fault:narrow-position"), found, {}).failure);
}

class SweptKernel : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Plain, SweptKernel, testing::ValuesIn(builtins_named("plain:")),
                         test_name);

TEST_P(SweptKernel, StaysUnderItsDerivedBoundAndItsWorstCaseReplays) {
  const auto target = in_this_process(GetParam());
  const Declaration& d = target->declaration();
  const int size = d.head_dims.empty() ? 24 : d.head_dims[0];
  Spec spec = d.spec.value_or(
      Spec{size, d.nope.empty() ? size : size / 2, 1e4, d.pairings[0], d.windows[0]});
  if (d.has_grid()) share_planes_evenly(d, spec);
  const bool is_fractional = d.grid_coordinates > GridCoordinates::centred;
  if ((d.cache && !d.given_positions) || is_fractional || d.norm == NormKind::layer ||
      !can_preserve(d, d.dtypes[0], {Invariant::dtype})) {
    EXPECT_THROW(survey_of(GetParam(), spec, {.dtypes = {d.dtypes[0]}}), InputError);
    return;
  }
  const Accuracy accuracy = survey_of(GetParam(), spec, {.context = 700});
  EXPECT_EQ(accuracy.verdict, Verdict::passed);
  for (const Series& series : accuracy.layers[0].series) {
    const Measured& measured = series.measured.value();
    ASSERT_EQ(measured.stretches.size(), series.derived.stretches.size());
    for (std::size_t i = 0; i < measured.stretches.size(); ++i)
      EXPECT_LE(measured.stretches[i].errors.peak, series.derived.stretches[i].sources.total());
    // A token of a kernel that counts its own positions cannot be sent alone.
    ASSERT_EQ(measured.worst_case.has_value(), d.position_form != PositionForm::implied);
    if (!measured.worst_case) continue;
    Reproducer worst = *measured.worst_case;
    EXPECT_EQ(worst.failing.calls[0].positions[0], measured.exhaustive.peak_position);
    EXPECT_FALSE(replay(*target, worst, {}).failure);
  }
}

TEST(Sweep, FollowsSchedulesThatDependOnTheLengthOrTheSide) {
  for (const Schedule& schedule : {Schedule{.kind = ScheduleKind::dynamic, .factor = 4},
                                   Schedule{.kind = ScheduleKind::xpos, .scale_base = 512}}) {
    const Spec spec{
        .head_dim = 8, .rotary_dim = 8, .max_position_embeddings = 1000, .schedule = schedule};
    const Measured measured = *only_series("cpu", spec, {.dtypes = {DType::f32}}).measured;
    EXPECT_EQ(measured.length, last_position(spec) + 1);
    EXPECT_LT(measured.exhaustive.peak, 1e-6);
    EXPECT_FALSE(measured.finding);
  }
}

TEST(Sweep, BeyondTwoToThe24ItSamplesAndKeepsThatApart) {
  const std::vector<Index> starts = sampled_starts(kPositionLimit, 256, 1);
  EXPECT_EQ(starts.size(), 7 * 4 * 64U);
  EXPECT_GE(starts.front(), kExhaustiveLength);
  EXPECT_EQ(starts.back(), kPositionLimit - 256);

  const Spec spec{2, 2};
  const Bounds bounds(Oracle(spec), parse_precision("strict"), DType::f64);
  const auto meter = make_meter(spec, DType::f64, kPositionLimit, 0.03);
  Probes probes(spec, DType::f64, 256, 1);
  for (const Index start : {Index{0}, starts.back()}) {
    const Tensor& x = probes.at(lower(spec), start);
    // Right at first, and then not turned at all.
    meter->add(
        {bounds, x, start == 0 ? bounds.oracle().rotate(x, index_range(0, 256)) : x, {}, start, 0});
  }
  const Measured measured = meter->finish();
  EXPECT_LT(measured.exhaustive.peak, 1e-15);
  EXPECT_GT(measured.sampled.peak, 1.9);
  EXPECT_EQ(measured.sampled.positions, 256);
}

TEST(Sweep, TheDerivedSafeContextIsWhereTheBoundReachesTheBudget) {
  const Derived derived =
      survey({}, {.dtypes = {DType::f32}, .precision = "f32,recipe=pow", .budget = 0.01})
          .layers[0]
          .series[0]
          .derived;
  // Plane 0 is exact. Plane 1 has 3 + 2 |ln w| roundings in its frequency, and one in its angle.
  const double frequency = std::pow(1e4, -1.0 / 64);
  const double roundings = 3 - 2 * std::log(frequency);
  EXPECT_NEAR(static_cast<double>(derived.safe_context),
              0.01 / (frequency * (roundings + 1) * 0x1p-24), 3);
  const ErrorSources last = derived.stretches.back().sources;
  EXPECT_NEAR(last.frequency / last.angle, roundings, 1e-3);
}

TEST(Sweep, TheDerivedBoundIsSeenBeforeAScheduleLowersIt) {
  const Spec spec{.head_dim = 2,
                  .rotary_dim = 2,
                  .max_position_embeddings = 8192,
                  .schedule = {.kind = ScheduleKind::longrope,
                               .original_max_position_embeddings = 4000,
                               .short_factor = {1.1},
                               .long_factor = {8.1}}};
  const auto safe = [&](Index context) {
    return derive(spec, context, parse_precision("f32"), DType::f32, {}, 0.0028).safe_context;
  };
  EXPECT_LT(safe(4000), 4000);
  EXPECT_EQ(safe(4096), safe(4000));
}

TEST(Sweep, AResultOfZerosHasNoRightAngleOrGain) {
  const Errors errors =
      only_series("fault:all-zeros", {2, 2}, {.context = 4, .dtypes = {DType::f32}})
          .measured->exhaustive;
  EXPECT_DOUBLE_EQ(errors.angle, std::numbers::pi);
  EXPECT_NEAR(errors.gain, 1, 1e-7);
}

TEST(Sweep, TheSpectrumHasPeriodsAndTheKernelsPeaks) {
  const ModelSpectrum spectrum =
      spectrum_of({.head_dim = 4,
                   .rotary_dim = 4,
                   .base = 1e4,
                   .max_position_embeddings = 400,
                   .schedule = {.kind = ScheduleKind::linear, .factor = 2}},
                  2000);
  EXPECT_NEAR(spectrum.periods[1], 400 * std::numbers::pi, 1e-9);
  EXPECT_EQ(spectrum.unfinished_when_trained, std::vector{1});
  EXPECT_TRUE(spectrum.unfinished.empty());
  EXPECT_EQ(spectrum.scaled, (std::vector{0, 1}));
  double best = -1;
  for (int distance = 6; distance < 1999; ++distance)
    best = std::max(best, (std::cos(distance / 2.0) + std::cos(distance / 200.0)) / 2);
  EXPECT_NEAR(spectrum.highest_peaks[0].value, best, 1e-12);
  // Both planes come round together at 400 pi, give or take a period of the faster.
  EXPECT_NEAR(spectrum.aliases[0].distance, 400 * std::numbers::pi, 13);
}

}  // namespace
}  // namespace ropecheck
