// The figures on planted faults in docs/measurements.md, and docs/generated/fault-matrix.md.
//   fault_study matrix         every property on every fault, and the usual test, as Markdown
//   fault_study seeds FROM TO  each fault at the default level: whether it is caught, and its cause
// Names of faults may follow, in place of all that need no more than the default level.
#include <fmt/format.h>

#include <map>

#include "harness/cases/inputs.hpp"
#include "properties/support/trial.hpp"
#include "tests/support/causes.hpp"
#include "tests/support/targets.hpp"

namespace ropecheck {
namespace {

constexpr Seconds kTimeout{1};

void expect_allclose(Session& session, const Case& c) {
  const Call& call = c.calls.front();
  const Tensor x = make_input(c.spec, call);
  const Tensor y = session.run(call, x).rotated();
  const Tensor exact = session.oracle().rotate(x, call.positions);
  for (Index i = 0; i < x.shape().elements(); ++i) {
    if (!(std::fabs(y.at(0, i) - exact.at(0, i)) <= 1e-2 + 1e-2 * std::fabs(exact.at(0, i))))
      throw Violation{};
  }
}

/// A few fixed shapes, each pairing and dtype, positions from 0 and under 512, allclose at 1e-2.
bool usual_test_catches(const std::string& fault) {
  const auto target = in_a_worker(fault);
  const Declaration& declaration = target->declaration();
  for (const Shape shape : {Shape{1, 16, 4, 64}, Shape{2, 128, 8, 128}, Shape{4, 511, 2, 64}}) {
    for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
      for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
        const auto size = static_cast<int>(shape.channels);
        // A buffer from an allocator has slack after it, and no guard page.
        const Case c{{size, size, 1e4, pairing},
                     {{.dtype = dtype,
                       .batch = shape.batch,
                       .tokens = shape.tokens,
                       .q_heads = shape.heads,
                       .k_heads = declaration.takes_k() ? shape.heads : 0,
                       .positions = consecutive_positions(shape.batch, shape.tokens, 0),
                       .storage = {.guard = Guard::start}}}};
        if (!objection(declaration, c) &&
            run_case(*target, {.timeout = kTimeout}, {.check = expect_allclose}, c).failure)
          return true;
      }
    }
  }
  return false;
}

using Counts = std::map<CauseIs, int>;

void rate_findings(const std::string& fault, const Result& result, Counts& counts) {
  for (const PropertyResult& property : result.properties) {
    for (const Finding& finding : property.findings) {
      const CauseIs rating = rate_cause(fault, finding.diagnosis);
      ++counts[rating];
      if (rating == CauseIs::wrong)
        fmt::print(stderr, "{}, seed {}, {}: wrong cause: {}\n", fault, result.seed, property.name,
                   finding.diagnosis.cause);
    }
  }
}

void print_counts(const std::string& what, Counts& counts) {
  fmt::print(stderr, "{}: {} right causes, {} wrong, {} without\n", what, counts[CauseIs::right],
             counts[CauseIs::wrong], counts[CauseIs::absent]);
}

void print_matrix(const std::vector<std::string>& faults) {
  std::string rule = "|---|---|";
  fmt::print("| Fault | usual test |");
  const auto is_shown = [&](std::string_view property) {
    return std::ranges::any_of(faults, [&](const std::string& fault) {
      return !find_property(property).why_not(in_this_process(fault)->declaration());
    });
  };
  for (const Property* property : all_properties()) {
    if (!is_shown(property->name)) continue;
    fmt::print(" {} |", property->name);
    rule += "---|";
  }
  fmt::print("\n{}\n", rule);
  Counts counts;
  int usual = 0;
  for (const std::string& fault : faults) {
    const Result result = gate(
        fault, {.level = Level::quick, .seed = 1, .jobs = 2, .conditions = {.timeout = kTimeout}});
    const bool caught = usual_test_catches(fault);
    usual += caught ? 1 : 0;
    fmt::print("| {} |{}|", fault.substr(fault.find(':') + 1), caught ? " ● " : " ");
    for (const PropertyResult& property : result.properties) {
      if (is_shown(property.name))
        fmt::print("{}|", property.status == Status::failed ? " ● " : " ");
    }
    fmt::print("\n");
    rate_findings(fault, result, counts);
  }
  fmt::print(stderr, "the usual test catches {} of {}\n", usual, faults.size());
  print_counts("all findings", counts);
}

/// The default level includes one property's cases, and those include its `quick` ones: least
/// first.
bool catch_on_seeds(const std::vector<std::string>& faults, std::uint64_t first,
                    std::uint64_t last) {
  Counts counts;
  int missed = 0;
  for (const std::string& fault : faults) {
    Counts own;
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t seed = first; seed <= last; ++seed) {
      GateOptions options{.level = Level::quick,
                          .seed = seed,
                          .conditions = {.timeout = kTimeout},
                          .only = {&find_property(builtin(fault).caught_by)}};
      Result result = gate(fault, options);
      options.level = Level::standard;
      if (result.verdict != Verdict::failed) result = gate(fault, options);
      options.only.clear();
      if (result.verdict != Verdict::failed) result = gate(fault, options);
      if (result.verdict != Verdict::failed)
        fmt::print("{} is missed on seed {} ({} so far)\n", fault, seed, ++missed);
      rate_findings(fault, result, own);
    }
    print_counts(fmt::format("{} in {:.0f} s", fault,
                             Seconds(std::chrono::steady_clock::now() - start).count()),
                 own);
    for (const auto& [rating, count] : own) counts[rating] += count;
  }
  print_counts("all findings", counts);
  return missed == 0 && counts[CauseIs::wrong] == 0;
}

}  // namespace
}  // namespace ropecheck

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace ropecheck;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool matrix = words.at(0) == "matrix";
  std::vector<std::string> faults(words.begin() + (matrix ? 1 : 3), words.end());
  if (faults.empty()) faults = faults_that_need(Needs::nothing);
  if (!matrix)
    return catch_on_seeds(faults, std::stoull(words.at(1)), std::stoull(words.at(2))) ? 0 : 1;
  // The usual test knows only a lone rotation.
  std::erase_if(faults, [](const std::string& fault) {
    return in_this_process(fault)->declaration().is_fused();
  });
  print_matrix(faults);
  return 0;
}
