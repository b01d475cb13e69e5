// That a token is given another place in its sequence, where ranks share that or it is padded; or,
// in a cache, its slot.
#include <fmt/format.h>

#include "engine/diagnosis/hypothesis.hpp"
#include "harness/features/sharding.hpp"
#include "harness/kinds/stored_tokens.hpp"

namespace ropecheck {
namespace {

/// One token of a rank's share of a sequence.
struct SharedToken {
  const Call& call;
  Index sequence;
  Index first;  ///< Of its sequence, among the call's tokens.
  Index count;
  Index token;

  Index rank() const { return call.share.rank; }
  Index ranks() const { return call.share.ranks; }
  Index chunk() const { return count / 2; }
  Index asked() const { return step_of(call.share, token, count); }
  /// Of a kernel whose second chunk is this one.
  Index with_second_chunk(Index index) const {
    return token < chunk() ? asked() : index * chunk() + token - chunk();
  }
};

using Shared = const SharedToken&;

/// That each token has this index in its whole sequence.
Hypothesis stepped(std::string cause, Index (*step)(Shared)) {
  return as_if(std::move(cause), [=](Interpretation& r) {
    const Call& call = r.seen.call;
    const GridConvention& convention = *r.seen.declaration;
    const std::vector<Index> cells =
        call.grid ? grid_positions(convention, *call.grid) : std::vector<Index>{};
    const std::vector<Index> starts = call.boundaries();
    for (Index i = 0; i < std::ssize(r.positions); ++i) {
      const Index index = i % starts.back();
      const auto next = std::ranges::upper_bound(starts, index);
      const SharedToken token{call, next - starts.begin() - 1, next[-1], next[0] - next[-1],
                              index - next[-1]};
      const Index whole = call.whole_tokens();
      r.positions[i] =
          cells.empty() ? r.positions[i] + step(token) - token.asked()
                        : cells[i / starts.back() * whole + (step(token) % whole + whole) % whole];
    }
  });
}

void add_sharding_rules(Sharding declared, Hypotheses& all) {
  all.push_back(stepped("the rank is ignored: every rank counts its own tokens from the start",
                        [](Shared t) { return t.token; }));
  all.push_back(stepped("every rank takes the positions of rank 0", [](Shared t) {
    return step_of({t.call.share.sharding, 0, t.ranks()}, t.token, t.count);
  }));
  all.push_back(stepped("tokens are dealt out to the ranks one by one",
                        [](Shared t) { return t.token * t.ranks() + t.rank(); }));
  all.push_back(stepped("the ranks are taken in reverse order", [](Shared t) {
    return step_of({t.call.share.sharding, t.ranks() - 1 - t.rank(), t.ranks()}, t.token, t.count);
  }));
  all.push_back(
      stepped("the packed row is cut as a whole, not each sequence by itself", [](Shared t) {
        const Index first = t.call.lengths.empty() ? 0 : t.first;
        return step_of(t.call.share, first + t.token, t.call.tokens) - first * t.ranks();
      }));
  if (declared == Sharding::contiguous) {
    all.push_back(stepped("the share is taken to be zigzag, declared contiguous", [](Shared t) {
      return step_of({Sharding::zigzag, t.rank(), t.ranks()}, t.token, t.count);
    }));
    return all.push_back(
        stepped("a rank begins at rank × the whole length, not at rank × its share",
                [](Shared t) { return t.rank() * t.count * t.ranks() + t.token; }));
  }
  all.push_back(stepped("the share is taken to be contiguous, declared zigzag",
                        [](Shared t) { return t.rank() * t.count + t.token; }));
  all.push_back(stepped("the second chunk is taken to be ranks + rank, not 2 ranks - 1 - rank",
                        [](Shared t) { return t.with_second_chunk(t.ranks() + t.rank()); }));
  all.push_back(stepped("the second chunk is taken to be 2 ranks - rank, one too far",
                        [](Shared t) { return t.with_second_chunk(2 * t.ranks() - t.rank()); }));
  all.push_back(stepped("the second chunk is taken to follow the first",
                        [](Shared t) { return t.with_second_chunk(t.rank() + 1); }));
  all.push_back(stepped("the second chunk runs backward", [](Shared t) {
    return t.token < t.chunk() ? t.asked() : t.asked() + t.count - 1 - 2 * t.token + t.chunk();
  }));
}

Index padding_before(Shared t) {
  const std::vector<Index> starts = t.call.boundaries();
  Index padding = 0;
  for (Index i = 0; i < std::min(t.sequence, std::ssize(t.call.padding)); ++i)
    padding += std::min(t.call.padding[i], (starts[i + 1] - starts[i]) * t.ranks());
  return padding;
}

std::string slot_cause(const Declaration& d, const Call& call) {
  if (d.given_positions) return "the positions that it is handed are ignored";
  if (!call.left_padding.empty()) return "a row's left padding is counted";
  return "the tokens that were dropped are not counted";
}

/// Those that the cache holds, and those that were evicted from it.
Index tokens_so_far(const Observation& seen) {
  Index tokens = seen.stored;
  for (const Observation* each = &seen; each != nullptr; each = each->previous) {
    for (const Call& call : each->removals)
      tokens += call.operation == Operation::evict ? call.count : 0;
  }
  return tokens;
}

void add_slot_rules(const Interpretation& subject, Hypotheses& all) {
  const Observation& seen = subject.seen;
  if (seen.call.operation != Operation::append && !seen.declaration->given_positions) return;
  const auto from = [&](Index (*first)(const Observation&)) {
    all.push_back(as_if("new tokens are rotated by their slot in the cache: " +
                            slot_cause(*seen.declaration, seen.call),
                        [=](Interpretation& r) {
                          const Call& call = r.seen.call;
                          r.positions = consecutive_positions(r.spec.axis_count() * call.batch,
                                                              call.tokens, first(r.seen));
                        }));
  };
  if (seen.call.positions.empty()) return;
  from([](const Observation& o) { return o.stored; });
  from([](const Observation& o) { return kept_by(o.call, o.stored); });
  from(tokens_so_far);
  if (seen.call.left_padding.empty()) return;
  const auto add = [&](const char* cause, Index (*times)(const Observation&)) {
    all.push_back(as_if(cause, [=](Interpretation& r) {
      for (Index i = 0; i < std::ssize(r.positions); ++i)
        r.positions[i] += times(r.seen) * left_padding_of(r.seen.call, i / r.seen.call.tokens);
    }));
  };
  add("a row's left padding is counted", [](const Observation&) { return Index{1}; });
  add("after the prefill, a row's left padding is counted",
      [](const Observation& o) { return Index{o.stored > 0}; });
  add("a row's left padding is added, not taken off", [](const Observation&) { return Index{2}; });
}

}  // namespace

void add_sequence_rules(const Interpretation& subject, Hypotheses& all) {
  const Declaration& d = *subject.seen.declaration;
  if (!is_q_or_k(subject.seen.part)) return;
  if (d.cache) return add_slot_rules(subject, all);
  if (subject.seen.call.share.ranks > 1) add_sharding_rules(d.sharding, all);
  if (d.padded_sequences) {
    all.push_back(
        stepped("positions count from cu_seqlens, so the padding of earlier sequences is added",
                [](Shared t) { return t.asked() + padding_before(t); }));
  }
}

}  // namespace ropecheck
