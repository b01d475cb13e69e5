// Packed sequences are padded, so that one begins further on than the one before it ends.
#include "harness/features/sequence_padding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/cases/gens.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

/// For each whole sequence, its tokens and how many of those are padding.
std::vector<Pair<Index>> padded_lengths(const Call& call) {
  const std::vector<Index> starts = call.boundaries();
  std::vector<Pair<Index>> all;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const Index length = (starts[i + 1] - starts[i]) * call.share.ranks;
    all.push_back({length, i < call.padding.size() ? std::min(call.padding[i], length) : 0});
  }
  return all;
}

std::vector<bool> padding_tokens(const Call& call) {
  const std::vector<Index> steps = call.steps();
  std::vector<bool> is_padding;
  for (const auto [length, padding] : padded_lengths(call)) {
    for (Index token = 0; token < length / call.share.ranks; ++token)
      is_padding.push_back(steps[is_padding.size()] >= length - padding);
  }
  return is_padding;
}

/// Mostly a few tokens, as when lengths are rounded up.
Call with_padded_sequences(Call call, std::uint64_t seed) {
  call.padding.clear();
  for (const auto [length, none] : padded_lengths(call)) {
    const std::uint64_t bits = mix(seed, call.padding.size());
    const Index most = bits % 4 == 0 ? length : std::min<Index>(length / 2, 7);
    call.padding.push_back(static_cast<Index>(bits / 4 % (most + 1)));
  }
  return call;
}

class SequencePaddingFeature final : public Feature {
 public:
  SequencePaddingFeature()
      : Feature({.name = "padded sequences",
                 .noun = "padding between its sequences",
                 .refusal = "padding between sequences needs cu_seqlens_padded",
                 .part = FeaturePart::contents,
                 .breaks = {Invariant::every_result},
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.padded_sequences = plugin.padded_sequences != 0;
  }

  void validate(const Declaration& d) const override {
    require(!is_declared(d) || (d.layout == Layout::thd && !d.writes_cache()),
            "cu_seqlens_padded needs layout thd, and no cache write");
  }

  bool is_declared(const Declaration& d) const override { return d.padded_sequences; }
  bool is_used(const Call& call) const override { return !call.padding.empty(); }
  void remove(Call& call) const override { call.padding.clear(); }

  Objection malformation(const Call& call) const override {
    if (!is_used(call) ||
        (std::ranges::min(call.padding) >= 0 && preserves(call, {Invariant::every_token})))
      return std::nullopt;
    return "padding cannot be negative, or in a sampled call";
  }

  std::string describe(const Call& call) const override {
    std::vector<Index> counts;
    for (const auto [length, padding] : padded_lengths(call)) counts.push_back(padding);
    return fmt::format("the last [{}] of them padding", fmt::join(counts, ", "));
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    return either(60, map(seeds(), std::bind_front(&with_padded_sequences, drawn.call)),
                  drawn.call);
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    for (std::size_t i = 0; i < call.padding.size(); ++i) {
      for (const Index count : toward(0, call.padding[i]))
        all.emplace_back([=](Call& simpler) { simpler.padding[i] = count; });
    }
    return all;
  }

  void mutate(const Declaration&, std::uint64_t bits, Call& call) const override {
    bits % 4 == 0 ? remove(call) : void(call = with_padded_sequences(call, bits));
  }

  void follow_selection(const Call& whole, Dimension dimension, std::span<const Index> indices,
                        Call& part) const override {
    if (!is_used(whole) || dimension != Dimension::batch || !whole.lengths.empty()) return;
    const std::vector<Pair<Index>> rows = padded_lengths(whole);
    part.padding.clear();
    for (const Index row : indices) part.padding.push_back(rows[row].second);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (!is_declared(sent.declaration)) return;
    std::vector<Index>& starts = operands.indices.at(Operand::cu_seqlens);
    operands.indices[Operand::cu_seqlens_padded] = starts;
    Index so_far = 0;
    auto start = starts.begin();
    for (const auto [length, padding] : padded_lengths(sent.call)) *++start -= so_far += padding;
  }
};

}  // namespace

const Feature& sequence_padding_feature() {
  static const SequencePaddingFeature feature;
  return feature;
}

void blank_padding(const Call& call, Tensor& tensor) {
  if (call.padding.empty()) return;
  const std::vector<bool> is_padding = padding_tokens(call);
  for (Index token = 0; token < tensor.shape().all_tokens(); ++token) {
    if (is_padding[token]) blank_token(tensor, token);
  }
}

}  // namespace ropecheck
