#include "harness/kinds/cache_scripts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/limits.hpp"
#include "harness/kinds/kind.hpp"
#include "harness/kinds/stored_tokens.hpp"

namespace ropecheck {
namespace {

using namespace gens;

constexpr Index kMostChunkElements = Index{1} << 15;
constexpr std::size_t kMostChunks = 512;

Index stored_by(const Case& c) {
  return std::accumulate(c.calls.begin(), c.calls.end(), Index{0},
                         [](Index stored, const Call& call) { return stored_after(call, stored); });
}

/// An append of about so many tokens, which is within the limits and fits the room that is left.
Index tokens_to_append(const Declaration& d, const Case& c, Index wanted) {
  const Index most = d.layout == Layout::thd && d.max_tokens != 0
                         ? d.max_tokens / std::max<Index>(c.calls.front().batch, 1)
                         : kExtentLimit;
  return std::min(allowed_tokens(d, wanted),
                  std::min(most, room_in(d, c)) / d.token_multiple * d.token_multiple);
}

Gen<Case> followed_by(const Case& c, const Gen<Call>& calls) {
  return map(calls, [c](Call&& call) {
    Case longer = c;
    longer.calls.push_back(std::move(call));
    return longer;
  });
}

/// The first append. Some end near a threshold of the schedule, so that later ones cross it.
Gen<Call> prefills(const Declaration& d, const Case& c) {
  const Call& drawn = c.calls.front();
  Call append = at_positions(drawn, d.given_positions ? drawn.positions : std::vector<Index>{});
  append.operation = Operation::append;
  append.sliding_window = d.sliding_window;
  const std::vector<Index> lengths = thresholds(c.spec);
  if (!depends_on_length(c.spec.schedule.kind) || lengths.empty() || d.compiles ||
      d.given_positions)
    return just(append);
  const auto near = rc::gen::apply(std::minus<Index>{}, elementOf(lengths), between(0, 2));
  return mapcat(near, [&d, append, spec = c.spec](Index tokens) {
    Call longer = append;
    longer.tokens = allowed_tokens(d, std::max<Index>(tokens, 1));
    const bool fits = longer.tokens <= highest_position(d, spec) &&
                      longer.shape(spec).elements() <= Index{1} << 20 &&
                      !limit_objection(d, longer);
    return either(fits ? (longer.tokens > 256 ? 10 : 60) : 0, just(longer), append);
  });
}

bool has_a_gap(const Case& c) {
  Index stored = 0;
  return std::ranges::any_of(c.calls, [&](const Call& call) {
    return leaves_a_gap(call, std::exchange(stored, stored_after(call, stored)));
  });
}

/// Of some of the stored tokens, which may come after others that are kept.
Gen<Call> removals_within(Operation operation, DType dtype, Index stored) {
  return mapcat(scaled(of_any_size(stored - 1), 1, 1), [=](Index count) {
    return with(Call{.operation = operation, .dtype = dtype, .count = count}, &Call::keep,
                of_any_size(stored - count));
  });
}

/// Now and then a shift or an eviction, or else a truncation.
Gen<Case> with_a_removal(const Declaration& d, bool shifts, const Case& c) {
  const Index stored = stored_by(c);
  const DType dtype = c.calls.front().dtype;
  const Call truncation{.operation = Operation::truncate, .dtype = dtype};
  auto unshifted = either(
      d.truncates && !has_a_gap(c) ? 20 : 0,
      followed_by(c, with(truncation, &Call::keep, scaled(of_any_size(stored), -1, stored))), c);
  if (stored == 0) return unshifted;
  if (shifts && !has_a_gap(c))
    return either(60, followed_by(c, removals_within(Operation::shift, dtype, stored)), unshifted);
  return either(d.evicts ? 40 : 0, followed_by(c, removals_within(Operation::evict, dtype, stored)),
                unshifted);
}

/// One token at a time, as in generation.
Gen<Case> with_decoding(const Declaration& d, const Gen<Data>& data, const Case& c) {
  return map(container<std::vector<Data>>(
                 std::min(kGenerationSteps, room_in(d, c) / d.token_multiple), data),
             [c, tokens = d.token_multiple](const std::vector<Data>& each) {
               Case longer = c;
               Call append = c.calls.front();
               append.tokens = tokens;
               for (const Data& drawn : each) longer.calls.emplace_back(append).data = drawn;
               return longer;
             });
}

/// Chunks like the first until the cache has passed this length, then a short one and single
/// tokens.
Case grown_to(const Declaration& d, Index length, Case c) {
  const Call chunk = c.calls.front();
  const auto append = [&](Index tokens) {
    Call call = chunk;
    call.tokens = tokens_to_append(d, c, tokens);
    call.data.seed += c.calls.size();
    if (call.tokens > 0) c.calls.push_back(call);
    return call.tokens > 0;
  };
  while (stored_by(c) < length && c.calls.size() < kMostChunks && append(chunk.tokens)) {
  }
  for (const Index tokens : {7, 1, 1, 1, 1}) append(tokens);
  return c;
}

Gen<Case> calls_on_a_cache(const ScriptRequest& request, Case c) {
  const Declaration& d = request.declaration;
  const Gen<Data>& data = request.data;
  const Gen<Storage>& storages = request.storages;
  const Gen<Call> first = build(prefills(d, c), set(&Call::storage, storages));
  c.calls.clear();
  const Gen<Case> start = followed_by(c, first);
  if (request.scale >= CaseScale::context) {
    const auto lengths =
        request.scale == CaseScale::context ? one_of({2048, 4096, 4096, 8192}) : one_of({32768});
    return rc::gen::apply(
        [&d](Index length, const Case& begun) { return grown_to(d, length, begun); }, lengths,
        start);
  }
  // A cache's every append has a new shape, which a compiler would make slow.
  if (request.scale == CaseScale::generation && !d.compiles)
    return refined(start,
                   {[&d, data](const Case& so_far) { return with_decoding(d, data, so_far); }});
  const Refinement<Case> append = [&d, data, storages](const Case& so_far) {
    // A later chunk of a prefill starts inside a page, and runs over several.
    const Shape shape = so_far.calls.front().shape(so_far.spec);
    const Index longest =
        kMostChunkElements / std::max<Index>(shape.batch * shape.heads * shape.channels, 1);
    const auto chunks = either(longest > 64 ? 30 : 0,
                               between(1, std::clamp<Index>(longest, 1, 1100)), between(2, 9));
    const auto tokens = map(either(40, chunks, 1), [&d, so_far](Index count) {
      return tokens_to_append(d, so_far, count);
    });
    return followed_by(so_far, build(just(so_far.calls.front()), set(&Call::tokens, tokens),
                                     set(&Call::data, data), set(&Call::storage, storages)));
  };
  const Refinement<Case> removal = [&d,
                                    shifts = request.script == Script::shifts](const Case& so_far) {
    return with_a_removal(d, shifts, so_far);
  };
  const Refinement<Case> step = [&d, removal, append](const Case& so_far) {
    if (room_in(d, so_far) < d.token_multiple) return just(so_far);
    return refined(either(30, refined(removal(so_far), {removal}), removal(so_far)), {append});
  };
  return mapcat(between(1, request.scale == CaseScale::ordinary ? 5 : 2),
                [=](Index steps) { return refined(start, std::vector(steps, step)); });
}

/// One row has none. As in a chunked prefill, another's padding may outlast the first append.
Case with_left_padding(Case c, std::uint64_t seed) {
  const Call& prefill = c.calls.front();
  std::vector<Index> padding(prefill.batch);
  const Index reach =
      prefill.tokens + (seed / 64 % 3 == 0 && c.calls.size() > 1 ? c.calls[1].tokens : 0);
  for (Index row = 0; row < prefill.batch && reach > 0; ++row) {
    if (prefill.batch == 1 || row != static_cast<Index>(seed % prefill.batch))
      padding[row] = static_cast<Index>(mix(seed, row) % reach);
  }
  for (Call& call : c.calls)
    call.left_padding = call.carries_data() ? padding : std::vector<Index>{};
  return c;
}

/// Each row goes on from where it was on each axis, and now and then jumps ahead, or back.
Case with_later_positions(const Declaration& d, Case c, std::uint64_t seed) {
  const Index rows = c.spec.axis_count() * c.calls.front().batch;
  std::vector<Index> next(rows);
  for (Call& call : c.calls) {
    if (!call.carries_data() || call.tokens == 0) continue;
    const std::uint64_t bits = seed = mix(seed, 0);
    const Index jump = bits % 3 == 0 ? static_cast<Index>(bits / 3 % 64) - 16 : 0;
    call.positions.resize(rows * call.tokens);
    for (Index i = 0; i < rows * call.tokens && &call != &c.calls.front(); ++i) {
      call.positions[i] = std::clamp(next[i / call.tokens] + jump + i % call.tokens,
                                     lowest_position(d, c.spec), highest_position(d, c.spec));
    }
    for (Index row = 0; row < rows; ++row)
      next[row] = call.positions[(row + 1) * call.tokens - 1] + 1;
  }
  return c;
}

}  // namespace

Index room_in(const Declaration& d, const Case& c) {
  Index positions = highest_position(d, c.spec) + 1;
  Index elements = kElementLimit;
  for (const Call& call : c.calls) {
    positions -= call.operation == Operation::append && !d.given_positions ? call.tokens : 0;
    elements -= call.shape(c.spec).elements();
  }
  const Shape shape = c.calls.front().shape(c.spec);
  return std::min(positions,
                  elements / std::max<Index>(shape.batch * shape.heads * shape.channels, 1));
}

rc::Gen<Case> cache_scripts(const ScriptRequest& request, const Case& c) {
  const Declaration& d = request.declaration;
  if (!d.given_positions && !d.left_padding && !d.evicts && d.sliding_window == 0)
    return calls_on_a_cache(request, c);
  const auto placed = [&d, may_pad = request.script == Script::appends](Case script,
                                                                        std::uint64_t seed) {
    if (d.given_positions) return with_later_positions(d, std::move(script), seed);
    if (d.left_padding && may_pad && seed % 4 != 0) script = with_left_padding(script, seed / 4);
    count_positions(d, script);
    return script;
  };
  return rc::gen::apply(placed, calls_on_a_cache(request, c), seeds());
}

void count_positions(const Declaration& declaration, Case& c) {
  if (declaration.given_positions) return;
  Index stored = 0;
  Index dropped = 0;
  for (Call& call : c.calls) {
    const Index next = stored + dropped;
    if (leaves_a_gap(call, stored)) dropped += removal_of(call, stored).count;
    stored = stored_after(call, stored);
    if (call.operation != Operation::append) continue;
    call.positions.clear();
    if (dropped == 0 && call.left_padding.empty()) continue;
    call.positions = consecutive_positions(call.batch, call.tokens, next);
    for (Index i = 0; i < std::ssize(call.positions); ++i)
      call.positions[i] -= left_padding_of(call, i / call.tokens);
  }
}

}  // namespace ropecheck
