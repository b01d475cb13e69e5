// A bound that correct kernels never come near would let wrong ones through.
#include <fmt/core.h>

#include <filesystem>

#include "harness/cases/admission.hpp"
#include "harness/cases/inputs.hpp"
#include "properties/generators/generator.hpp"
#include "properties/support/trial.hpp"
#include "reference/config/model.hpp"
#include "reference/judge.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

constexpr double kLeastRatio = 0.3;

/// On Gaussian data: subnormals would fill any bound through the underflow term alone.
double worst_ratio(Target& target, DType dtype, Index lowest, Index highest) {
  const Declaration& declaration = target.declaration();
  double worst = 0;
  std::uint64_t seed = 0;
  for (const int head_dim : {64, 96, 128, 256}) {
    for (const double base : {1e4, 5e5, 1e6}) {
      const Spec spec = declaration.spec.value_or(Spec{head_dim, head_dim, base});
      if (objection(declaration, spec)) continue;
      Session session(target, {}, spec);
      const Index tokens = std::min<Index>(highest - lowest + 1, 64);
      const Index last = std::min(highest, highest_position(declaration, spec)) - tokens + 1;
      Call call{.dtype = dtype,
                .batch = 128 / tokens,
                .tokens = tokens,
                .k_heads = declaration.takes_k() ? 1 : 0};
      call.data.seed = ++seed;
      const auto start = lowest + static_cast<Index>(mix(seed, 0) % (last - lowest + 1));
      call.positions = consecutive_positions(call.batch, tokens, start);
      if (declaration.cache && start > 0) {
        call = {.dtype = dtype,
                .tokens = 2 * lowest,
                .k_heads = 1,
                .positions = index_range(0, 2 * lowest)};
      }
      const Tensor x = make_input(spec, call);
      const Tensor y = session.run(call, x).rotated();
      session.close();
      const std::vector<Index> judged = index_range(declaration.cache ? lowest : 0, call.tokens);
      worst = std::max(worst, judge(session.bounds(dtype), take(x, Dimension::tokens, judged),
                                    take(y, Dimension::tokens, judged),
                                    {select(call, Dimension::tokens, judged).positions})
                                  .worst_ratio);
    }
  }
  return worst;
}

bool counts_its_positions(const std::string& kernel) {
  return in_this_process(kernel)->declaration().position_form == PositionForm::implied;
}

std::vector<std::string> counting_kernels() {
  std::vector<std::string> kernels = builtins_named("plain:", false);
  std::erase_if(kernels, std::not_fn(counts_its_positions));
  return kernels;
}

std::vector<std::string> correct_kernels() {
  std::vector<std::string> kernels = builtins_named("plain:", false);
  std::erase_if(kernels, counts_its_positions);
  kernels.emplace_back("cpu");
#ifdef GGML_PLUGIN
  kernels.emplace_back("ggml");
#endif
  return kernels;
}

class Tightness : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Tightness, testing::ValuesIn(correct_kernels()), test_name);

TEST_P(Tightness, TheWorstErrorIsAGoodPartOfTheBound) {
  const auto target = in_a_worker(
      GetParam() == "ggml"
          ? std::filesystem::path(ROPECHECK_COMMAND).replace_filename("ropecheck-ggml.so").string()
          : GetParam());
  std::string figures;
  const auto expect_tight = [&](const std::string& label, double ratio) {
    figures += fmt::format("  {} {:.2f}", label, ratio);
    EXPECT_GE(ratio, kLeastRatio) << label;
    EXPECT_LE(ratio, 1) << label;
  };
  for (const DType dtype : target->declaration().dtypes) {
    expect_tight(std::string(name(dtype)), worst_ratio(*target, dtype, 0, 1));
  }
  expect_tight("far f32", worst_ratio(*target, DType::f32, 1 << 10, 1 << 17));
  fmt::print("error/bound of {}:{}\n", GetParam(), figures);
}

class CountingTightness : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, CountingTightness, testing::ValuesIn(counting_kernels()), test_name);

TEST_P(CountingTightness, TheWorstErrorIsAGoodPartOfTheBound) {
  const auto target = in_this_process(GetParam());
  const Property& property = find_property("reference");
  Declaration single = target->declaration();
  single.dtypes = {DType::f32};
  double worst = 0;
  for (Index index = 0; index < 64; ++index) {
    Case c = generate_case(single, property, 1, index, CaseScale::ordinary);
    c.calls.front().data.pattern = Pattern::gaussian;
    worst = std::max(worst, run_case(*target, {}, property, c).coverage.worst_ratio);
  }
  EXPECT_GE(worst, kLeastRatio);
  fmt::print("error/bound of {}:  f32 {:.2f}\n", GetParam(), worst);
}

class FusedTightness : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, FusedTightness,
                         testing::Values("plain:norm-wide", "plain:norm-staged", "plain:norm-eager",
                                         "plain:norm-narrow", "plain:norm-token",
                                         "plain:norm-layer", "plain:norm-last",
                                         "plain:dynamic-scales", "plain:attention", "cpu:fused"),
                         test_name);

TEST_P(FusedTightness, TheWorstErrorIsAGoodPartOfTheBound) {
  const auto target = in_this_process(GetParam());
  const Property& property = find_property("reference");
  std::string figures;
  for (const DType dtype : target->declaration().dtypes) {
    // In f32, the allowance for a softmax is that of long sums in their worst order.
    if (target->declaration().attends() && dtype == DType::f32) continue;
    // So near position 0, the angle's allowance does not stand in for the fused step's.
    Declaration near = target->declaration();
    near.dtypes = {dtype};
    near.min_position = 0;
    near.max_position = 1;
    double worst = 0;
    for (Index index = 0; index < 128; ++index) {
      Case c = generate_case(near, property, 1, index, CaseScale::ordinary);
      if (!near.attends()) c.calls.front().data.pattern = Pattern::gaussian;
      const Outcome outcome = run_case(*target, {}, property, c);
      EXPECT_FALSE(outcome.failure);
      worst = std::max(worst, outcome.coverage.worst_ratio);
    }
    figures += fmt::format("  {} {:.2f}", name(dtype), worst);
    EXPECT_GE(worst, kLeastRatio) << name(dtype);
  }
  fmt::print("error/bound of {}:{}\n", GetParam(), figures);
}

TEST(TightnessOnModels, ScaledSchedulesUseAGoodPartOfTheirBoundToo) {
  const auto target = in_this_process("plain:pow");
  for (const char* model : {"llama-3.1-8b", "gpt-oss", "deepseek-v3", "phi-3-128k", "gemma-3"}) {
    const Spec spec = load_model(model).layers.front().spec;
    const Call call{.tokens = 512, .k_heads = 1, .positions = index_range(130000, 130512)};
    Session session(*target, {}, spec, call.length());
    const Tensor x = make_input(spec, call);
    const double ratio =
        judge(session.bounds(call.dtype), x, session.run(call, x).rotated(), {call.positions})
            .worst_ratio;
    session.close();
    fmt::print("error/bound on {}: {:.2f}\n", model, ratio);
    EXPECT_GT(ratio, 0.2) << model;
    EXPECT_LE(ratio, 1) << model;
  }
}

}  // namespace
}  // namespace ropecheck
