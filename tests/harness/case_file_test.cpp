#include "harness/cases/case_file.hpp"

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "engine/gate/regressions.hpp"
#include "harness/cases/inputs.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

const std::string kMinimal = R"({
 "format": "ropecheck-case", "version": 1, "property": "reference",
 "case": {
  "spec": {"head_dim": 2, "rotary_dim": 2, "base": 10000, "pairing": "half"},
  "calls": [{"dtype": "f32", "batch": 1, "tokens": 1, "q_heads": 1, "positions": [5],
             "data": {"pattern": "given", "values": [1, -0.0]}}]
 }
})";

std::string with(const std::string& old_text, const std::string& new_text) {
  return boost::replace_all_copy(kMinimal, old_text, new_text);
}

void expect_refused(const std::string& text, const std::string& cause) {
  EXPECT_THAT([&] { parse_case_file(text); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
}

TEST(CaseFile, SpecialValuesKeepTheirBits) {
  Reproducer saved = parse_case_file(kMinimal);
  using Limits = std::numeric_limits<double>;
  for (const double value :
       {-0.0, Limits::quiet_NaN(), -Limits::infinity(), Limits::denorm_min(), 0.1}) {
    saved.failing.calls[0].data.values[0] = value;
    EXPECT_TRUE(
        same_bits(parse_case_file(format_case_file(saved)).failing.calls[0].data.values[0], value));
  }
}

TEST(CaseFile, EditorsAndOtherToolsChangeNothing) {
  const Reproducer clean = parse_case_file(kMinimal);
  EXPECT_TRUE(parse_case_file("\xEF\xBB\xBF" + with("\n", "\r\n")) == clean);
  EXPECT_TRUE(parse_case_file(with("10000", "1e4")) == clean);
  EXPECT_TRUE(parse_case_file(with("[5]", "[5.0]")) == clean);
}

TEST(CaseFile, DamageIsNamed) {
  expect_refused("", "not valid UTF-8 JSON");
  expect_refused(kMinimal.substr(0, 150), "not valid UTF-8 JSON");
  expect_refused("[1]", "ropecheck-case");
  expect_refused(std::string(100000, '['), "nested");
  expect_refused(with("\"version\": 1", "\"version\": 2"), "version is 2");
  expect_refused(with("\"tokens\"", "\"token\""), "unknown field 'case.calls[0].token'");
  expect_refused(with("\"batch\": 1,", ""), "case.calls[0].batch must be present");
  expect_refused(with("f32", "f8"), "unknown dtype 'f8'");
  expect_refused(with("[5]", "[5.5]"), "positions[0] is 5.5; it must be an integer");
  expect_refused(with("[5]", "[5, 6]"), "2 positions, not 1");
  expect_refused(with("[1, -0.0]", "[1]"), "1 values, not 2");
  expect_refused(with("\"head_dim\": 2", "\"head_dim\": 4294967298"), "within range");
  expect_refused(with("\"rotary_dim\": 2", "\"rotary_dim\": 3"), "rotary_dim is 3");
  expect_refused(with("\"tokens\": 1", "\"tokens\": -1"), "sizes must be");
  expect_refused(with("1, \"tokens\": 1", "16000000, \"tokens\": 16000000"), "2^33 elements");
}

std::uint64_t digest_of(std::span<const Pattern> patterns) {
  std::uint64_t digest = 0;
  const Spec spec{10, 8};
  for (const DType dtype : kInputTypes) {
    for (const Pattern pattern : patterns) {
      const Call call{.dtype = dtype,
                      .batch = 2,
                      .tokens = 2,
                      .q_heads = 4,
                      .k_heads = 2,
                      .positions = {0, 1, 99, -4},
                      .data = {pattern, 7}};
      for (const Tensor& x : {make_input(spec, call), make_values(spec, call)}) {
        for (Index i = 0; i < x.shape().elements(); ++i) {
          digest =
              mix(digest, std::isnan(x.at(0, i)) ? 1 : std::bit_cast<std::uint64_t>(x.at(0, i)));
        }
      }
    }
  }
  return digest;
}

/// A saved case names a pattern and a seed, so what they produce may never change.
TEST(CaseFile, PatternsAreFrozen) {
  const auto patterns = all_values<Pattern>();
  const auto given = static_cast<std::size_t>(Pattern::given);
  EXPECT_EQ(digest_of(std::span(patterns).first(given)), 4995507687380197854U);
  EXPECT_EQ(digest_of(std::span(patterns).subspan(given + 1)), 2648262047477453366U);
}

/// corpus/cases/TARGET/ holds cases that `fault:TARGET` must fail. Correct kernels pass them.
TEST(CaseFile, TheCorpusStillReplays) {
  int replayed = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/corpus/cases")) {
    if (entry.path().extension() != ".json") continue;
    Reproducer saved = load_case(entry.path());
    const Failure expected = saved.failure;
    const auto fault = in_a_worker("fault:" + entry.path().parent_path().filename().string());
    const Outcome outcome = replay(*fault, saved, Seconds(10));
    EXPECT_TRUE(outcome.failure && outcome.failure->same_as(expected)) << entry.path();
    const auto correct = in_a_worker(fault->declaration().cache ? "plain:cache" : "plain:pow");
    EXPECT_FALSE(replay(*correct, saved, Seconds(10)).failure) << entry.path();
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace ropecheck
