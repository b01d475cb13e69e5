// A KV cache: it is appended to, and returns all that it holds. It counts positions by itself, or
// is handed them.
#include <fmt/core.h>

#include <algorithm>

#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/kinds/cache_scripts.hpp"
#include "harness/kinds/kind.hpp"
#include "harness/kinds/stored_tokens.hpp"

namespace ropecheck {
namespace {

Objection append_malformation(const Call& first, const Call& call) {
  if (call.batch != first.batch || call.q_heads != first.q_heads || call.k_heads != first.k_heads)
    return "the appends to a cache must share their batch and heads";
  if (call.norm != first.norm) return "the appends to a cache must share their norm";
  const auto fits = [](Index count) { return count >= 0 && count <= kExtentLimit; };
  if (call.left_padding != first.left_padding || !std::ranges::all_of(call.left_padding, fits))
    return "the appends to a cache must share their left_padding, from 0 to 2^24";
  return std::nullopt;
}

Objection removal_malformation(const Call& first, const Call& call, Index stored, bool has_a_gap) {
  if (call.keep + call.count > stored)
    return fmt::format("{} names tokens that the cache does not hold", name(call.operation));
  // Caches differ on where they would then go on from.
  if (has_a_gap && call.operation != Operation::evict)
    return fmt::format("{} cannot follow the loss of earlier tokens", name(call.operation));
  if (call.operation == Operation::shift && !first.left_padding.empty())
    return "shift does not go with left padding";
  return std::nullopt;
}

bool is_declared(const Declaration& d, Operation operation) {
  if (operation == Operation::truncate) return d.truncates;
  if (operation == Operation::evict) return d.evicts;
  return operation != Operation::shift || d.shifts;
}

Objection append_objection(const Declaration& d, const Call& call) {
  if (call.sliding_window != d.sliding_window) return "the cache has another sliding_window";
  if (!call.left_padding.empty() && !d.left_padding) return "left_padding is not declared";
  if (d.given_positions && call.positions.empty() && !call.is_empty())
    return "the cache must be handed its positions";
  return std::nullopt;
}

class CacheKind : public TargetKind {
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
    d.evicts = plugin.evict != nullptr;
    d.given_positions = plugin.given_positions != 0;
    d.left_padding = plugin.left_padding != 0;
    d.sliding_window = plugin.sliding_window;
    if (d.cache) d.tensors = Tensors::qkv;
  }

  void validate(const Declaration& d) const override {
    require(d.takes_v(), "a cache takes q, k and v");
    require(!d.built_once, "a cache starts each case empty, so it cannot be built once");
    require(d.in_place == InPlace::never, "a cache cannot work in place");
    require(d.position_form == PositionForm::ids, "a cache takes no offsets, and no grid");
    require(d.sliding_window >= 0 && d.sliding_window <= kExtentLimit,
            "sliding_window must be from 1 to 2^24");
    require(
        !d.attends() || !(d.evicts || d.given_positions || d.left_padding || d.sliding_window != 0),
        "attention is judged on a cache that counts from 0, and keeps every token");
    if (d.given_positions) {
      return require(!d.shifts && !d.left_padding,
                     "a cache that is handed its positions takes no shift, and no left_padding");
    }
    require(d.angles != AngleForm::cos_sin,
            "a cache that counts its own positions gets no per-token cos and sin");
    require(d.min_position <= 0 && d.max_position > 0, "a cache starts at position 0");
  }

  Objection malformation(const Case& c) const override {
    const auto rotates = [](const Call& call) { return call.operation == Operation::rotate; };
    if (std::ranges::all_of(c.calls, rotates)) {
      const auto is_plain = [](const Call& call) {
        return call.left_padding.empty() && call.sliding_window == 0;
      };
      return std::ranges::all_of(c.calls, is_plain) ? Objection{}
                                                    : "only an append has padding or a window";
    }
    const Call& first = c.calls.front();
    if (first.operation != Operation::append) return "a cache's first call must be an append";
    Index stored = 0;
    bool has_a_gap = false;
    for (const Call& call : c.calls) {
      if (rotates(call)) return "rotate and cache calls cannot be mixed";
      if (call.dtype != first.dtype) return "the calls on a cache must share their dtype";
      Objection found = call.carries_data() ? append_malformation(first, call)
                                            : removal_malformation(first, call, stored, has_a_gap);
      if (found) return found;
      has_a_gap |= leaves_a_gap(call, stored);
      stored = stored_after(call, stored);
    }
    return std::nullopt;
  }

  Objection call_objection(const Declaration& d, const Spec& spec,
                           const Call& call) const override {
    if (!is_declared(d, call.operation)) return TargetKind::call_objection(d, spec, call);
    if (call.operation == Operation::append) return append_objection(d, call);
    if (call.operation == Operation::shift && !can_shift(spec))
      return fmt::format("a shift is no rotation under schedule {}", name(spec.schedule.kind));
    for (const auto* positions : {&call.positions, &call.second_positions}) {
      if (!d.given_positions && !positions->empty() &&
          *positions != consecutive_positions(call.batch, call.tokens, 0))
        return "a cache counts positions from 0 by itself";
    }
    return std::nullopt;
  }

  Objection case_objection(const Declaration& d, const Case& c) const override {
    if (!c.is_script()) return std::nullopt;
    if (room_in(d, c) < 0) return "the cache would grow past the highest position";
    Case counted = c;
    count_positions(d, counted);
    return counted == c ? Objection{} : "the cache would count other positions";
  }

  rc::Gen<Case> adapt(const ScriptRequest& request, const Case& c) const override {
    if (request.script == Script::appends) return cache_scripts(request, c);
    const bool shifts =
        request.script == Script::shifts && request.declaration.shifts && can_shift(c.spec);
    return shifts ? gens::either(70, cache_scripts(request, c), c) : gens::just(c);
  }
  Index row_start(Index /*position*/) const override { return 0; }

  /// A rotation is the first append to a new cache.
  Operation operation_for(const Call& call) const override {
    return call.carries_data() ? Operation::append : call.operation;
  }
  Index sequence_length(const Call& call, Index stored) const override {
    if (!call.positions.empty()) return call.length();
    return stored + (call.carries_data() ? call.tokens : 0);
  }
  /// A shift may look up its own distance, which can be the length of the cache.
  std::vector<Index> table_rows(const Call& call, Index stored) const override {
    return index_range(0, std::max(sequence_length(call, stored), call.count + 1));
  }
  void add_operands(const Declaration& d, const Call& call,
                    AddedOperands& operands) const override {
    operands.scalars[Scalar::keep] = static_cast<double>(call.keep);
    operands.scalars[Scalar::count] = static_cast<double>(call.count);
    if (!d.left_padding || !call.carries_data()) return;
    operands.indices[Operand::left_padding] = call.left_padding;
    operands.indices[Operand::left_padding].resize(call.batch);
  }

  void add_simplifications(const Case& c, std::vector<Edit>& edits) const override {
    const auto pad = [&](const std::vector<Index>& padding) {
      edits.emplace_back([=](Case& simpler) {
        for (Call& call : simpler.calls)
          if (call.carries_data()) call.left_padding = padding;
      });
    };
    const std::vector<Index>& padding = c.calls.front().left_padding;
    if (!padding.empty()) pad({});
    for (std::size_t row = 0; row < padding.size(); ++row) {
      std::vector<Index> less = padding;
      for (const Index count : toward(0, padding[row])) {
        less[row] = count;
        pad(less);
      }
    }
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

class HandedCacheKind final : public CacheKind {
 public:
  bool claims(const Declaration& d) const override { return d.cache && d.given_positions; }

  Objection why_not(Ability ability) const override {
    return ability == Ability::any_positions ? Objection{} : CacheKind::why_not(ability);
  }

  Index row_start(Index position) const override { return position; }

  std::vector<Index> table_rows(const Call& call, Index /*stored*/) const override {
    return call.positions;
  }

  // The kind that it extends is asked these of every case.
  Objection malformation(const Case&) const override { return std::nullopt; }
  void add_simplifications(const Case&, std::vector<Edit>&) const override {}
  void shorten(Case&, Index) const override {}
};

}  // namespace

const TargetKind& handed_cache_kind() {
  static const HandedCacheKind kind;
  return kind;
}

const TargetKind& cache_kind() {
  static const CacheKind kind;
  return kind;
}

}  // namespace ropecheck
