#include "engine/accuracy/sweep.hpp"

#include "engine/accuracy/derived.hpp"
#include "engine/accuracy/meter.hpp"
#include "engine/accuracy/normed_probes.hpp"
#include "engine/accuracy/probes.hpp"
#include "engine/accuracy/whole_row.hpp"
#include "engine/gate/investigation.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/limits.hpp"
#include "properties/support/results.hpp"
#include "reference/judge.hpp"

namespace ropecheck {
namespace {

/// Few enough to stay in the cache. A table by position is laid out anew for each call, so those
/// calls are longer.
constexpr Index kChunkTokens = 256;
constexpr Index kChunkTokensWithATable = 2048;
/// A fused kernel's other results, such as its cache, are judged in one of so many chunks.
constexpr Index kChunksToAWholeJudgement = 16;
constexpr Seconds kSweepShrinkBudget{10};

class Sweep {
 public:
  Sweep(Target& target, const Declaration& declaration, const SweepOptions& options)
      : target_(target),
        declaration_(declaration),
        options_(options),
        spec_(declaration.spec.value()),
        tokens_(allowed_tokens(declaration, indexes_by_position(declaration.angles)
                                                ? kChunkTokensWithATable
                                                : kChunkTokens)),
        probes_(spec_, options.dtype, tokens_, options.seed),
        meter_(make_meter(spec_, options.dtype, options.length, options.budget)) {}

  Swept run() {
    const Index whole = (std::min(options_.length, kExhaustiveLength) + tokens_ - 1) / tokens_;
    const std::vector<Index> sampled = sampled_starts(options_.length, tokens_, options_.seed);
    const Index total = whole + std::ssize(sampled);
    Swept swept;
    Session session(target_, options_.conditions, spec_);
    Index start = 0;
    try {
      if (takes_no_positions()) whole_row_ = rotate_whole_row(session, declaration_, all_probes());
      for (Index i = 0; i < total; ++i) {
        start = i < whole ? i * tokens_ : sampled[i - whole];
        start -= start % declaration_.token_multiple;
        // A session keeps each rotation that it meets, and here each chunk may have its own.
        if (depends_on_length(spec_.schedule.kind)) session.reopen(spec_);
        measure(session, start);
        options_.on_progress(i + 1, total);
      }
      session.close();
    } catch (const Declined& declined) {
      swept.declined = declined.reason;
    } catch (const Violation& violation) {
      suspect_ = {start, 0};
      failure_ = violation.failure;
    }
    target_.destroy(options_.conditions.timeout);
    swept.measured = meter_->finish();
    if (suspect_) swept.measured.finding = finding_at(*suspect_);
    if (worst_ && !takes_no_positions()) swept.measured.worst_case = worst_case_at(*worst_);
    return swept;
  }

 private:
  struct Token {
    Index start;  ///< Of its chunk.
    Index index;
  };

  Index tokens_from(Index start) const { return std::min(tokens_, options_.length - start); }
  bool takes_no_positions() const { return declaration_.position_form == PositionForm::implied; }
  Index length_from(Index start) const {
    return settled_length(spec_,
                          takes_no_positions() ? options_.length : start + tokens_from(start));
  }

  const Tensor& probes_from(Index start) {
    const Tensor& all = probes_.at(lower(spec_, length_from(start)), start);
    if (tokens_from(start) == tokens_) return all;
    return last_probes_ = take(all, Dimension::tokens, index_range(0, tokens_from(start)));
  }

  Tensor all_probes() {
    TensorBuilder all(options_.dtype, {1, options_.length, kProbeHeads, spec_.head_dim});
    for (Index start = 0; start < options_.length; start += tokens_) {
      const Tensor& x = probes_from(start);
      all.append(x.data(), x.shape().elements() * size_of(x.dtype()));
    }
    return all.finish();
  }

  void measure(Session& session, Index start) {
    const Tensor& x = probes_from(start);
    const Call call =
        probe_call(declaration_, options_.dtype, index_range(start, start + x.shape().tokens));
    const Output y =
        takes_no_positions()
            ? Output{take(whole_row_, Dimension::tokens, index_range(start, start + call.tokens))}
            : rotate_probes(session, call, x);
    const Bounds& bounds = session.bounds(options_.dtype, length_from(start));
    std::optional<NormedProbes> normed;
    if (declaration_.norm != NormKind::none) normed.emplace(session, call, x, y);
    Chunk chunk{bounds, normed ? normed->exact() : x, y.q, y.k, start, call.k_heads};
    if (normed) chunk.ratio_of = std::bind_front(&NormedProbes::ratio_of, &*normed);
    Remarkable found = meter_->add(chunk);
    if (spec_.rotary_dim < spec_.head_dim && !found.over_bound && !normed) {
      if (const auto changed = find_changed_unrotated(spec_, x, y.rotated()))
        found.over_bound = changed->vector / kProbeHeads;
    }
    if (!found.over_bound && !suspect_ && !are_all_results_right(session, call, x, y))
      found.over_bound = call.tokens - 1;
    if (found.over_bound && !suspect_) suspect_ = {start, *found.over_bound};
    if (!found.worst) return;
    worst_ = {start, *found.worst};
    worst_result_ = chunk.results(std::array{*found.worst});
  }

  bool are_all_results_right(Session& session, const Call& call, const Tensor& x,
                             const Output& y) const {
    if (!declaration_.is_fused() || declaration_.layout == Layout::bsd ||
        call.positions.front() / tokens_ % kChunksToAWholeJudgement != 0)
      return true;
    try {
      ResultJudge(session).expect(call, x, session.values_for(call), y);
      return true;
    } catch (const Violation&) {
      return false;
    }
  }

  /// Cases that hold the token, the smallest first. The chunk's last token keeps its length.
  std::vector<Case> cases_with(Token token) {
    const Tensor& x = probes_from(token.start);
    const Index last = x.shape().tokens - 1;
    std::vector<Case> cases;
    if (takes_no_positions()) {
      for (const Call& call : whole_row_calls(declaration_, options_.dtype, options_.length))
        cases.push_back({spec_, {call}});
      return cases;
    }
    for (const std::vector<Index>& tokens :
         {{token.index}, {token.index, last}, index_range(0, last + 1)}) {
      Case c{spec_, {probe_call(declaration_, options_.dtype, shifted(tokens, token.start))}};
      give_values(c.calls.front(), as_sent(declaration_, take(x, Dimension::tokens, tokens)));
      if (!objection(declaration_, c)) cases.push_back(std::move(c));
    }
    return cases;
  }

  Finding finding_at(Token token) {
    const Property& property = find_property("reference");
    const Index position = token.start + token.index;
    const std::vector<Case> cases = cases_with(token);
    for (const Case& c : cases) {
      if (const auto failure = run_afresh(target_, options_.conditions, property, {}, c).failure) {
        const Trial trial{target_, declaration_, options_.conditions, property};
        Finding finding = investigate(trial, {position, {c}, *failure}, kSweepShrinkBudget);
        finding.diagnosis = Diagnostician().diagnose(trial, symptoms_of(trial, finding, c));
        return finding;
      }
    }
    return {{std::string(property.name), options_.conditions.demands, {}, cases.back(), failure_},
            position};
  }

  /// The smallest case in which the kernel gives the token the same result again.
  Reproducer worst_case_at(Token token) {
    const std::vector<Case> cases = cases_with(token);
    const auto gives_the_same = [&](const Case& c) {
      bool same = false;
      Conditions watching = options_.conditions;
      watching.observer = [&](const Exchange& exchange) {
        const Tensor y = as_probes(declaration_, exchange.output.rotated());
        same = from_output_order(spec_, take(y, Dimension::tokens, index_range(0, 1))) ==
               worst_result_;
      };
      run_case(target_, watching, find_property("reference"), c);
      return same;
    };
    return {"reference",
            options_.conditions.demands,
            {},
            *std::find_if(cases.begin(), cases.end() - 1, gives_the_same)};
  }

  Target& target_;
  const Declaration& declaration_;
  const SweepOptions& options_;
  const Spec& spec_;
  Index tokens_;
  Probes probes_;
  Tensor last_probes_;
  Tensor whole_row_;  ///< The results of a kernel that takes no positions.
  std::unique_ptr<Meter> meter_;
  std::optional<Token> worst_;
  Tensor worst_result_;
  std::optional<Token> suspect_;
  Failure failure_{FailureKind::value, "every element is within its bound of the exact value",
                   "it was not in the sweep, and is when the call is made alone"};
};

}  // namespace

Swept sweep(Target& target, const Declaration& declaration, const SweepOptions& options) {
  return Sweep(target, declaration, options).run();
}

}  // namespace ropecheck
