// One row holds several sequences of different lengths, end to end.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostPacked = 65;

Call packed(Call call, std::vector<Index> ends) {
  call.tokens *= std::exchange(call.batch, 1);
  ends.push_back(call.tokens);
  std::ranges::sort(ends);
  std::adjacent_difference(ends.begin(), ends.end(), std::back_inserter(call.lengths));
  return call;
}

std::vector<Index> starts_of(const Call& call, Index row_length) {
  std::vector<Index> starts{0};
  for (const Index length :
       call.lengths.empty() ? std::vector(call.batch, row_length) : call.lengths)
    starts.push_back(starts.back() + length);
  return starts;
}

class PackingFeature final : public Feature {
 public:
  PackingFeature()
      : Feature({.name = "packed sequences",
                 .noun = "packed sequences",
                 .refusal = "packed sequences need layout thd, with positions for each",
                 .part = FeaturePart::shape,
                 .goes_with_attention = true}) {}

  bool is_declared(const Declaration& d) const override {
    return d.layout == Layout::thd && d.positions == Sharing::per_row && !d.has_grid() &&
           offers(d, Ability::features);
  }

  bool is_used(const Call& call) const override { return !call.lengths.empty(); }
  void remove(Call& call) const override { call.lengths.clear(); }

  Objection malformation(const Call& call) const override {
    const auto fits = [&](Index length) { return length >= 0 && length <= call.tokens; };
    if (!is_used(call) ||
        (call.batch == 1 && preserves(call, {Invariant::every_token}) &&
         std::ranges::all_of(call.lengths, fits) && call.boundaries().back() == call.tokens))
      return std::nullopt;
    return "packed lengths must add up to the tokens of a single, unsampled row";
  }

  std::string describe(const Call& call) const override {
    return fmt::format("packed as [{}]", fmt::join(call.lengths, ", "));
  }

  Trait trait() const override {
    Trait trait = Feature::trait();
    trait.is_in = [](const SentCall& sent) { return sent.call.lengths.size() > 1; };
    return trait;
  }

  /// Cuts all the tokens into sequences of other lengths, some of them empty.
  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const Call& call = drawn.call;
    const Index tokens = call.batch * call.tokens;
    if (!preserves(call, {Invariant::every_token}) || call.batch > kMostPacked ||
        tokens > position_count(drawn.declaration, drawn.spec))
      return just(call);
    const auto cuts = mapcat(between(1, 4), [tokens, batch = call.batch](Index sequences) {
      return container<std::vector<Index>>(std::max(batch, sequences) - 1,
                                           either(70, between(0, tokens), of_any_size(tokens)));
    });
    return either(
        60, map(cuts, [call](std::vector<Index> ends) { return packed(call, std::move(ends)); }),
        call);
  }

  std::vector<Simplification> simplifications(const Call&) const override {
    return {[](Call& call) { call.lengths.clear(); },
            [](Call& call) { std::erase(call.lengths, 0); }};
  }

  /// Cuts a sequence in two, of which one may be empty.
  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    if (!is_used(call) || bits % 2 == 0) return Feature::mutate(d, bits / 2, call);
    const auto cut = call.lengths.begin() + static_cast<Index>(bits / 2 % call.lengths.size());
    const Index first = static_cast<Index>(bits >> 32U) % (*cut + 1);
    *cut -= first;
    call.lengths.insert(cut, first);
  }

  void follow_selection(const Call& whole, Dimension dimension, std::span<const Index> tokens,
                        Call& part) const override {
    if (!is_used(whole) || dimension != Dimension::tokens) return;
    const std::vector<Index> starts = whole.boundaries();
    std::ranges::fill(part.lengths, 0);
    for (const Index token : tokens)
      ++part.lengths[std::ranges::upper_bound(starts, token) - starts.begin() - 1];
  }
  /// The last sequence that has tokens takes any new ones.
  void follow_resize(Call& call) const override {
    const Index added = call.tokens - call.boundaries().back();
    if (!is_used(call) || call.batch != 1 || added <= 0) return remove(call);
    const auto last =
        std::ranges::find_if(call.lengths.rbegin(), call.lengths.rend(), std::identity{});
    (last != call.lengths.rend() ? *last : call.lengths.back()) += added;
  }

  /// Rows of one length are sent end to end too, so the layout alone calls for cu_seqlens.
  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    const auto& [d, spec, call] = sent;
    if (d.layout != Layout::thd || !call.carries_data()) return;
    std::vector<Index>& starts = operands.indices[Operand::cu_seqlens] =
        starts_of(call, call.sent_tokens());
    // They are those of the whole sequences, as in Megatron.
    for (Index& start : starts) start *= call.share.ranks;
  }
};

}  // namespace

const Feature& packing_feature() {
  static const PackingFeature feature;
  return feature;
}

std::vector<Index> Call::boundaries() const { return starts_of(*this, tokens); }

}  // namespace ropecheck
