// A KV cache: it is appended to, counts positions by itself, and returns all that it holds.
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

/// How many more tokens may be appended. Those that were dropped count too.
Index room_in(const Declaration& d, const Case& c) {
  Index positions = highest_position(d, c.spec) + 1;
  Index elements = kElementLimit;
  for (const Call& call : c.calls) {
    positions -= call.operation == Operation::append ? call.tokens : 0;
    elements -= call.shape(c.spec).elements();
  }
  const Shape shape = c.calls.front().shape(c.spec);
  return std::min(positions,
                  elements / std::max<Index>(shape.batch * shape.heads * shape.channels, 1));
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
  Call append = at_positions(c.calls.front(), {});
  append.operation = Operation::append;
  const std::vector<Index> lengths = thresholds(c.spec);
  if (!depends_on_length(c.spec.schedule.kind) || lengths.empty() || d.compiles)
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

/// Now and then a shift, or else a truncation.
Gen<Case> with_a_removal(const Declaration& d, bool shifts, const Case& c) {
  const Index stored = stored_by(c);
  const DType dtype = c.calls.front().dtype;
  const Call truncation{.operation = Operation::truncate, .dtype = dtype};
  auto unshifted = either(
      d.truncates ? 20 : 0,
      followed_by(c, with(truncation, &Call::keep, scaled(of_any_size(stored), -1, stored))), c);
  if (!shifts || stored == 0) return unshifted;
  const auto shift = mapcat(scaled(of_any_size(stored - 1), 1, 1), [=](Index count) {
    return with(Call{.operation = Operation::shift, .dtype = dtype, .count = count}, &Call::keep,
                of_any_size(stored - count));
  });
  return either(60, followed_by(c, shift), unshifted);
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

/// A prefill, then decode steps and chunks, some after a truncation or a shift.
Gen<Case> cache_scripts(const ScriptRequest& request, Case c) {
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

class CacheKind final : public TargetKind {
 public:
  std::string_view noun() const override { return "a cache"; }
  bool claims(const Declaration& d) const override { return d.cache; }

  Objection why_not(Ability ability) const override {
    if (ability == Ability::any_positions) return "a cache picks its own positions";
    return ability == Ability::features ? "a cache takes only plain calls" : Objection{};
  }

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.cache = plugin.append != nullptr;
    d.truncates = plugin.truncate != nullptr;
    d.shifts = plugin.shift != nullptr;
    if (d.cache) d.tensors = Tensors::qkv;
  }

  void validate(const Declaration& d) const override {
    require(d.takes_v(), "a cache takes q, k and v");
    require(d.in_place == InPlace::never, "a cache cannot work in place");
    require(d.angles != AngleForm::cos_sin,
            "a cache is given no positions, so no per-token cos and sin");
    require(d.min_position <= 0 && d.max_position > 0, "a cache starts at position 0");
  }

  Objection malformation(const Case& c) const override {
    const auto rotates = [](const Call& call) { return call.operation == Operation::rotate; };
    if (std::ranges::all_of(c.calls, rotates)) return std::nullopt;
    const Call& first = c.calls.front();
    if (first.operation != Operation::append) return "a cache's first call must be an append";
    Index stored = 0;
    for (const Call& call : c.calls) {
      if (rotates(call)) return "rotate and cache calls cannot be mixed";
      if (call.dtype != first.dtype) return "the calls on a cache must share their dtype";
      if (!call.carries_data()) {
        if (call.keep + call.count > stored)
          return fmt::format("{} names tokens that the cache does not hold", name(call.operation));
      } else if (call.batch != first.batch || call.q_heads != first.q_heads ||
                 call.k_heads != first.k_heads) {
        return "the appends to a cache must share their batch and heads";
      } else if (call.norm != first.norm) {
        return "the appends to a cache must share their norm";
      }
      stored = stored_after(call, stored);
    }
    return std::nullopt;
  }

  Objection call_objection(const Declaration& d, const Spec& spec,
                           const Call& call) const override {
    const bool shifts = call.operation == Operation::shift;
    if (shifts ? !d.shifts : call.operation == Operation::truncate && !d.truncates)
      return TargetKind::call_objection(d, spec, call);
    if (shifts && !can_shift(spec))
      return fmt::format("a shift is no rotation under schedule {}", name(spec.schedule.kind));
    for (const auto* positions : {&call.positions, &call.second_positions}) {
      if (!positions->empty() && *positions != consecutive_positions(call.batch, call.tokens, 0))
        return "a cache counts positions from 0 by itself";
    }
    return std::nullopt;
  }

  Objection case_objection(const Declaration& d, const Case& c) const override {
    if (!c.is_script() || room_in(d, c) >= 0) return std::nullopt;
    return "the cache would grow past the highest position";
  }

  rc::Gen<Case> adapt(const ScriptRequest& request, const Case& c) const override {
    if (request.script == Script::appends) return cache_scripts(request, c);
    const bool shifts =
        request.script == Script::shifts && request.declaration.shifts && can_shift(c.spec);
    return shifts ? either(70, cache_scripts(request, c), c) : just(c);
  }
  Index row_start(Index /*position*/) const override { return 0; }

  /// A rotation is the first append to a new cache.
  Operation operation_for(const Call& call) const override {
    return call.carries_data() ? Operation::append : call.operation;
  }
  Index sequence_length(const Call& call, Index stored) const override {
    return stored + (call.carries_data() ? call.tokens : 0);
  }
  /// A shift may look up its own distance, which can be the length of the cache.
  std::vector<Index> table_rows(const Call& call, Index stored) const override {
    return index_range(0, std::max(sequence_length(call, stored), call.count + 1));
  }
  void add_operands(const Declaration&, const Call& call, AddedOperands& operands) const override {
    operands.scalars[Scalar::keep] = static_cast<double>(call.keep);
    operands.scalars[Scalar::count] = static_cast<double>(call.count);
  }

  void add_simplifications(const Case& c, std::vector<Edit>& edits) const override {
    for (std::size_t i = 0; i < c.calls.size(); ++i) {
      for (const auto member : {&Call::keep, &Call::count}) {
        for (const Index value : toward(0, c.calls[i].*member))
          edits.emplace_back([=](Case& simpler) { simpler.calls[i].*member = value; });
      }
    }
  }

  void shorten(Case& c, Index distance) const override {
    Call& first = c.calls.front();
    if (first.operation != Operation::append || first.tokens <= distance) return;
    first.data.values =
        values_after(c.spec, first, Dimension::tokens, index_range(distance, first.tokens));
    first.tokens -= distance;
  }
};

}  // namespace

const TargetKind& cache_kind() {
  static const CacheKind kind;
  return kind;
}

}  // namespace ropecheck
